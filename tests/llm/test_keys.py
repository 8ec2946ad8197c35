"""Which secrets reach which server."""

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def account(monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organisation")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Team: private-team")


@pytest.fixture
def hosted(serve, monkeypatch, provider):
    """A server in the place of the provider's own."""
    server = serve(RIGHT)
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.llm("", provider).partition("@")[2])
    return server


def sent(server):
    return str([request.headers for request in server.requests])


def comparing(*llms, options=()):
    models = [part for llm in llms for part in ("--llm", llm)]
    return masksynth("compare", *models, "--spec", "cvrp", "--seeds", 2, *options)


@pytest.mark.parametrize("header", ["X-Team", "authorization", "Authorization", "x-api-key"])
def test_a_third_party_gets_the_key_alone_and_that_is_said_once(
    serve, run, monkeypatch, provider, header
):
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"{header}: private\nX-B:private")
    server = serve(PROSE, RIGHT)
    result = run(server.llm(provider=provider))
    assert KEY in sent(server)
    assert "private" not in sent(server)
    (note,) = (line for line in result.stderr.splitlines() if "_API_KEY" in line)
    assert note.endswith(f"{provider.upper()}_API_KEY goes to {server.url.removeprefix('http://')}")


def test_beside_the_providers_own_model_the_key_goes_only_there(serve, hosted, provider):
    local = serve(RIGHT)
    result = comparing(f"{provider}:big", local.llm("small", provider))
    assert (result.status, len(local.requests)) == (0, 2)
    assert KEY in sent(hosted)
    assert "private-team" in sent(hosted)
    assert KEY not in sent(local)
    assert result.stderr.count("--key-variable") == 1


def test_key_variable_sends_it_there_too(serve, hosted, provider):
    local, variable = serve(RIGHT), f"{provider.upper()}_API_KEY"
    llms = f"{provider}:big", local.llm("a", provider), local.llm("b", provider)
    result = comparing(*llms, options=["--key-variable", variable])
    assert KEY in sent(local)
    assert result.stderr.count(variable) == 1


def test_a_server_that_wanted_the_withheld_key_names_the_mend(serve, hosted, provider):
    result = comparing(f"{provider}:big", serve(error(401, "No key")).llm("small", provider))
    assert result.status == 3
    assert "name its variable with --key-variable" in result.stderr
