"""Strategies and providers from another package, found through real entry points."""

import ast
import sys
from pathlib import Path

import pytest

from masksynth import compare_models, plugins, write_report
from masksynth._util import entry_points
from tests.support.cli import masksynth
from tests.support.replies import ALWAYS_HOME, PROSE, RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("quick")

MODULE = f"""
from masksynth.plugins import Completion, RequestFailure, Usage

NUMBER = 3

def retry(session):
    plan, last = session.ask("Plan for: " + session.task, operator="plan"), None
    while True:
        try:
            prompt = plan + (last.verdict.counterexample if last else "")
            last = session.propose(prompt, parents=[last] if last else [])
        except Exception:
            continue

def crash(session):
    session.ask("Hello")
    return 1 / 0

async def waits(session):
    pass

class Lab:
    def __init__(self, options):
        self.options, self.busy = options, True
        if options.name == "absent":
            raise FileNotFoundError("no such weights")

    def send(self, question):
        if self.options.name == "leaks":
            raise ValueError("bad key " + self.options.key)
        if self.options.name == "untyped":
            return Completion("text", usage=12)
        if self.busy:
            self.busy = False
            raise RequestFailure("busy", retry_after=0)
        return Completion({RIGHT!r}, usage=Usage(input_tokens=30, output_tokens=10))
"""
ENTRY_POINTS = """
[masksynth.strategies]
retry = lab_plugin:retry
crash = lab_plugin:crash
waits = lab_plugin:waits
missing = lab_plugin:nothing
number = lab_plugin:NUMBER
exits = lab_broken:strategy
eoh = lab_broken:strategy

[masksynth.providers]
Lab = lab_plugin:Lab
exits = lab_broken:Provider
openai = lab_broken:Provider
"""


@pytest.fixture(autouse=True)
def uninstall(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (info := site / "lab_plugin-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (site / "lab_plugin.py").write_text(MODULE)
    (site / "lab_broken.py").write_text("raise SystemExit('no licence')")
    monkeypatch.syspath_prepend(site)

    def forget():
        sys.path[:] = [folder for folder in sys.path if folder != str(site)]
        sys.modules.pop("lab_plugin", None)
        entry_points.load_registered.cache_clear()

    yield forget
    forget()


def test_a_strategy_is_budgeted_resumed_and_cannot_swallow_the_end(serve, run, logged):
    server = serve("<think>hm</think>Count the load.", WRONG, RIGHT)
    cut = run(server.llm(), "--strategy", "Retry", "--max-queries", 2)
    assert (cut.status, cut.json["stop"], cut.json["strategy"]) == (1, "max_queries", "retry")
    done = run(server.llm(), "--resume", "--max-queries", 9).json
    assert (done["found_by"], done["queries"], len(server.requests)) == ("llm", 3, 3)
    assert "mask_illegal_nodes" in server.requests[0].prompt
    assert server.requests[1].prompt == "Count the load."
    assert logged("candidate")[-1]["parents"] == [1]


def test_a_provider_gets_retries_and_prices(run):
    result = run("lab:big", "--price", "1,2").json
    assert (result["accepted"], result["attempts"], result["input_tokens"]) == (True, 1, 30)
    assert result["cost_usd"] == pytest.approx(50 / 1e6)


def test_results_open_and_replay_without_the_providers_plugin(uninstall):
    compare_models(
        [{"llm": "lab:big"}, {"llm": "lab:a", "strategy": "retry"}], ["cvrp"], seeds=1, out="out"
    )
    uninstall()
    assert "lab:big" in write_report("out").read_text()
    stored = "replay:out/runs/lab-big/cvrp/seed-0"
    assert masksynth("run", "cvrp", "--llm", stored, "--json").json["accepted"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--strategy", "missing"], "package lab-plugin (lab_plugin:nothing) is damaged"),
        (["--strategy", "number"], "not a function"),
        (["--strategy", "exits"], "SystemExit: no licence"),
        (["--strategy", "waits"], "not async"),
        (["--strategy", "unheard"], "eoh, refine, rules, sample, reflect, crash"),
        (["--llm", "exits:x"], "SystemExit: no licence"),
        (["--llm", "exits:x", "--dry-run"], "SystemExit: no licence"),
        (["--llm", "lab:absent"], "could not start: FileNotFoundError: no such weights"),
        (["--llm", "labb:x"], "did you mean 'lab'"),
    ],
)
def test_a_damaged_plugin_is_named_before_any_query(serve, options, named):
    server = serve(RIGHT)
    result = masksynth("compare", "--llm", server.llm(), "--spec", "cvrp", *options)
    assert (result.status, server.requests) == (2, [])
    assert named in result.stderr


def test_a_plugin_that_fails_later_stops_its_own_runs_alone(serve, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-lab-0123456789")
    llm = serve(RIGHT).llm()
    models = [
        {"llm": llm, "label": "crashing", "strategy": "crash"},
        {"llm": "lab:leaks", "key_variable": "LAB_KEY"},
        "lab:untyped",
        llm,
    ]
    crashing, leaking, untyped, sound = compare_models(models, ["cvrp"], seeds=1).runs
    assert "the strategy crash raised ZeroDivisionError" in crashing.error
    assert (crashing.queries, "lab_plugin.py, line" in crashing.error) == (1, True)
    assert "bad key [key]" in leaking.error
    assert "wrong usage" in untyped.error
    assert sound.accepted


def test_reflect_explains_a_win_before_it_crosses(serve, run, logged):
    server = serve(WRONG, ALWAYS_HOME, "Mind the\ncapacity.", PROSE, RIGHT)
    result = run(server.llm(), "--strategy", "reflect").json
    operators = [reply["operator"] for reply in logged("reply")]
    assert (result["accepted"], operators) == (True, ["i1", "mutate", "reflect", "cross", "mutate"])
    _, _, reflection, crossing, mutation = (request.prompt for request in server.requests)
    better, worse = reflection.split("A worse attempt")
    assert "~is_depot & ~at_depot" in better  # valid rollouts rank first
    assert "It fails (invalid)" in worse
    assert "Mind the capacity." in crossing
    assert "- Mind the capacity." in mutation


def test_reflect_keeps_counterexamples_back_if_asked(serve, run):
    server = serve(WRONG, ALWAYS_HOME, PROSE)
    run(server.llm(), "--strategy", "reflect", "--no-feedback", "--max-queries", 4)
    assert ["It fails" in request.prompt for request in server.requests] == [False] * 4


def test_reflect_imports_only_the_public_interface():
    tree = ast.parse(Path(plugins.__file__).with_name("reflect.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {node.module for node in imports} == {"collections", "masksynth.plugins"}
