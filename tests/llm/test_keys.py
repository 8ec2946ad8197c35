"""Which secrets reach which server."""

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import Raw, error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def account(monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    for name in ("OPENAI_ADMIN_KEY", "OPENAI_AD_TOKEN", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private-token")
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
def test_a_third_party_gets_the_named_key_alone_and_that_is_said_once(
    serve, run, monkeypatch, provider, header
):
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"{header}: private\nX-B:private")
    server = serve(PROSE, RIGHT)
    result = run(server.llm(provider=provider), "--key-variable", f"{provider.upper()}_API_KEY")
    assert KEY in sent(server)
    assert "private" not in sent(server)
    (note,) = (line for line in result.stderr.splitlines() if "_API_KEY" in line)
    assert note.endswith(f"{provider.upper()}_API_KEY goes to {server.url.removeprefix('http://')}")


@pytest.mark.parametrize("header", ["X-Team", "Authorization", "x-api-key"])
def test_a_third_party_gets_nothing_unless_it_is_named(serve, run, monkeypatch, provider, header):
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"{header}: private")
    server = serve(RIGHT)
    assert run(server.llm(provider=provider)).status == 0
    assert KEY not in sent(server)
    assert "private" not in sent(server)


def test_the_address_in_the_sdks_variable_is_the_providers_own(hosted, run, provider):
    run(f"{provider}:m")
    run(hosted.llm("m", provider), out="spelt-out")
    assert [KEY in str(request.headers) for request in hosted.requests] == [True, True]


def test_a_redirection_to_another_host_takes_nothing_along(serve, hosted, run, provider):
    other = serve(RIGHT)
    hosted.steps = [lambda request: Raw(307, "", {"Location": other.url + request.path})]
    assert run(f"{provider}:m").status == 0
    assert KEY not in sent(other)
    assert "private" not in sent(other)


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


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("/openai/deployments/d", "/openai/deployments/d/chat/completions"),
        ("/openai/deployments/d/chat/completions", "/openai/deployments/d/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/openai/responses", "/openai/responses"),
    ],
)
@pytest.mark.parametrize("provider", ["openai"])
def test_an_azure_address(serve, run, given, asked):
    server, version = serve(RIGHT), "?api-version=2025-04-01-preview"
    server.paths = {asked + version}
    llm = f"openai:m@{server.url}{given}{version}"
    assert run(llm, "--key-variable", "OPENAI_API_KEY").status == 0
    assert [request.headers["api-key"] for request in server.requests] == [KEY]


@pytest.mark.parametrize(
    "query", ["key=secret", "api-version=1&key=secret", "api-version=1#secret"]
)
def test_no_other_query_is_taken(serve, run, query):
    result = run(f"{serve(RIGHT).llm()}?{query}")
    assert (result.status, "secret" in result.stderr) == (2, False)


def test_a_server_that_wanted_the_withheld_key_names_the_mend(serve, hosted, provider):
    result = comparing(f"{provider}:big", serve(error(401, "No key")).llm("small", provider))
    assert result.status == 3
    assert "name its variable with --key-variable" in result.stderr
