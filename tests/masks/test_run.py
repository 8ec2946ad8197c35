import inspect
import json
from pathlib import Path

import pytest

from masksynth import InputError, compare_models
from masksynth.evolution.settings import RunSettings
from masksynth.masks import cache, task
from masksynth.masks.judge import Judge, Verdict
from masksynth.masks.runs import run as run_in_python
from masksynth.specs import load_spec
from tests.support.cli import masksynth
from tests.support.llm_server import Say
from tests.support.replies import ALWAYS_HOME, NEAR_MISS, PROSE, RIGHT, RIGHT_CODE, WRONG

pytestmark = pytest.mark.usefixtures("quick")

KEY = "sk-test-0123456789abcdef"


@pytest.mark.parametrize(
    ("provider", "model", "cost"),
    [
        ("openai", "gpt-4o-mini", (1200 * 0.15 + 300 * 0.6) / 1e6),
        ("anthropic", "claude-haiku-4-5", (1200 * 1 + 300 * 5) / 1e6),
    ],
)
def test_prose_wrong_mask_right_mask(serve, run, logged, monkeypatch, provider, model, cost):
    server = serve(PROSE, WRONG, f"Your key is {KEY}.\n{RIGHT}")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.llm("", provider).partition("@")[2])

    result = run(f"{provider}:{model}")

    summary = result.json
    assert result.status == 0
    assert (summary["accepted"], summary["found_by"], summary["queries"]) == (True, "llm", 3)
    assert (summary["input_tokens"], summary["output_tokens"]) == (1200, 300)
    assert summary["cost_usd"] == pytest.approx(cost)
    assert summary["served_models"] == [f"{model}-served"]
    assert len(server.requests) == 3
    assert KEY in str(server.requests[0].headers)
    assert logged("candidate")[0]["verdict"]["counterexample"] in server.requests[2].prompt
    assert [reply["prompt"] for reply in logged("reply")] == [r.prompt for r in server.requests]
    assert json.loads(Path("out/summary.json").read_text()) == summary
    assert Path("out/mask.py").read_text() == RIGHT_CODE == cache.lookup(load_spec("cvrp")).code
    assert not [path for path in Path().rglob("*.*") if KEY in path.read_text()]


def test_without_a_model_search_runs_and_nothing_is_sent(serve, monkeypatch):
    server = serve(RIGHT)
    monkeypatch.setattr(task, "Judge", Judge)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")

    result = masksynth("run", "problem_specs/apdcvrp.yaml")

    assert (result.status, server.requests) == (0, [])
    for part in ("def mask_illegal_nodes", "Exhaustive:", "0 queries", "No LLM was used", "--llm"):
        assert part in result.stdout
    assert "the checkers find no violation" in result.stdout
    (folder,) = Path("runs").iterdir()
    files = {"mask.py", "summary.json", "events.jsonl", "report.html", "example.json"}
    assert {path.name for path in folder.iterdir()} == files
    assert cache.lookup(load_spec("apdcvrp")).found_by == "search"
    assert masksynth("solve", folder / "example.json", "--time-limit", 0).status == 0


def test_the_variable_names_the_default_model(serve, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_LLM", serve(RIGHT).llm())
    assert run_in_python("cvrp").summary.queries == 1


def test_a_cached_mask_does_not_answer_for_the_model(serve, run):
    assert run(serve(RIGHT).llm(), out="first").status == 0
    assert run(serve(PROSE).llm(), "--max-queries", 1).status == 1


def test_repair_saves_a_query_and_takes_the_credit(serve):
    result = run_in_python("cvrp", llm=serve(NEAR_MISS).llm(), max_queries=1)
    assert (result.summary.accepted, result.summary.found_by) == (True, "repair")
    assert result.summary.first_valid_queries is None


def test_the_papers_rule_stops_counting_at_the_first_valid_mask(serve, run):
    summary = run(serve(WRONG, ALWAYS_HOME, RIGHT).llm()).json
    assert (summary["first_valid_queries"], summary["first_valid_tokens"]) == (2, 1000)
    assert summary["queries"] == 3
    assert summary["outcomes"] == {"invalid": 1, "too_strict": 1, "accepted": 1}


def test_cached_and_reasoning_tokens_are_counted_and_priced(serve, run, provider):
    details = {
        "openai": {
            "prompt_tokens": 1000,
            "prompt_tokens_details": {"cached_tokens": 400, "cache_write_tokens": 200},
            "completion_tokens_details": {"reasoning_tokens": 70},
        },
        "anthropic": {
            "cache_read_input_tokens": 400,
            "cache_creation_input_tokens": 200,
            "output_tokens_details": {"thinking_tokens": 70},
        },
    }
    server = serve(Say(RIGHT, usage=details[provider]))
    summary = run(server.llm("mine", provider), "--price", "2,10,0.5,3").json
    counts = [summary[f"{kind}_tokens"] for kind in ("input", "cached", "output", "reasoning")]
    assert counts == [1000, 400, 100, 70]
    assert summary["cost_usd"] == pytest.approx((400 * 2 + 400 * 0.5 + 200 * 3 + 100 * 10) / 1e6)


def test_an_unknown_price_is_unknown_and_keeps_no_dollar_budget(serve, run):
    server = serve(RIGHT)
    refused = run(server.llm("mine"), "--max-cost", 1)
    assert (refused.status, server.requests) == (2, [])
    assert "--price" in refused.stderr
    assert run(server.llm("mine")).json["cost_usd"] is None


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--llm", "gpt-4o"], "openai:NAME"),
        (["--llm", "opnai:gpt-4o"], "did you mean 'openai'"),
        (["--llm", "openai:gpt-4o"], "OPENAI_API_KEY"),
        (["--llm", "anthropic:claude-haiku-4-5"], "ANTHROPIC_API_KEY"),
        (["--llm", "openai:m@127.0.0.1:8000"], "http://"),
        (["--llm", "openai:m@http://me:secret@127.0.0.1/v1"], "--key-variable"),
        (["--key-variable", "sk-secret"], "not the key"),
        (["--llm", "replay:nowhere"], "events.jsonl"),
        (["--strategy", "guess"], "eoh, refine, rules, sample"),
        (["--operators", "m9"], "--operators"),
        (["--max-queries", "-1"], "--max-queries"),
        (["--max-cost", "nan"], "--max-cost"),
        (["--price", "3"], "INPUT,OUTPUT"),
        (["--population", "0"], "--population"),
        (["--templates", "nowhere"], "i1.j2"),
        (["--resume"], "--out"),
    ],
)
def test_bad_options_are_named_and_leave_no_folder(options, named):
    result = masksynth("run", "cvrp", *options)
    assert (result.status, result.stdout) == (2, "")
    assert named in result.stderr
    assert "secret" not in result.stderr
    assert not list(Path().glob("runs/*"))


def test_a_fault_in_the_spec_costs_no_query(serve):
    Path("rule.py").write_text("def check(instance, routes):\n    return instance['nothing']\n")
    Path("spec.yaml").write_text("base: cvrp\ndescription: A rule.\nchecker: rule.py\n")
    server = serve(RIGHT)
    result = masksynth("run", "spec.yaml", "--llm", server.llm())
    assert (result.status, server.requests) == (2, [])


@pytest.mark.parametrize("function", [run_in_python, compare_models])
def test_every_setting_is_an_explicit_documented_keyword(function):
    parameters = inspect.signature(function).parameters
    assert parameters.keys() >= RunSettings.model_fields.keys()
    for name, parameter in parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert f" {name}: " in function.__doc__ + run_in_python.__doc__
    with pytest.raises(InputError, match="did you mean 'max_queries'"):
        function("cvrp", max_querys=3)


def test_an_omitted_keyword_keeps_a_resumed_setting_and_none_lifts_a_limit(serve):
    server = serve(PROSE)
    options = {"max_tokens": 100, "max_queries": 2, "temperature": 0.5, "price": (1, 2)}
    run_in_python("cvrp", llm=server.llm(), out="out", **options)
    assert run_in_python("cvrp", out="out", resume=True).summary.stop == "max_tokens"
    lifted = run_in_python("cvrp", out="out", resume=True, max_tokens=None).summary
    assert (lifted.queries, lifted.cost_usd, lifted.cost_sources) == (2, 0.0012, ["given"])
    assert server.requests[0].body["temperature"] == 0.5
    with pytest.raises(InputError, match="--max-queries"):
        run_in_python("cvrp", max_queries=None)


def test_a_mask_that_fails_only_in_rollouts_has_that_stage_named(
    serve, monkeypatch, remembering_judge
):
    verdict = Verdict(verdict="invalid", stage="rollouts", validity_rate=1, completeness=1)
    monkeypatch.setattr(remembering_judge, "judge", lambda judge, code: verdict)
    options = "--no-repair", "--max-queries", 1, "--out", "out"
    result = masksynth("run", "cvrp", "--llm", serve(WRONG).llm(), *options)
    line = "invalid at the rollouts stage (before it: validity 100%, completeness 100%)"
    assert line in result.stdout
    assert line in result.stderr
    assert "invalid at the rollouts stage" in Path("out/report.html").read_text()
    assert json.loads(Path("out/summary.json").read_text())["stage"] == "rollouts"
