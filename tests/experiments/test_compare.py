import csv
import json
import threading
from pathlib import Path

import pytest

from masksynth.experiments.api import compare_models
from masksynth.experiments.published import PAPER_FIGURES, PAPER_MEANS
from masksynth.masks import task
from masksynth.sandbox import Sandbox
from tests.support.cli import masksynth
from tests.support.llm_server import Say, error
from tests.support.replies import ALWAYS_HOME, NEAR_MISS, PROSE, RIGHT, WRONG
from urs_core.problem.variants import TRAINING_VARIANTS

pytestmark = pytest.mark.usefixtures("quick")


def comparing(*options, llms=(), seeds=2):
    models = [part for llm in llms for part in ("--llm", llm)]
    return masksynth(
        "compare", *models, "--spec", "cvrp", "--seeds", seeds, "--out", "out", *options
    )


def rows(name):
    with Path("out", name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def mends_on_feedback(request):
    return RIGHT if "Attempt 1" in request.prompt else WRONG


def test_two_models_side_by_side(serve):
    good, poor = serve(mends_on_feedback).llm(), serve(ALWAYS_HOME).llm("gpt-3.5-turbo")

    result = comparing("--max-queries", 3, "--price", "0.5,1.5", "--json", llms=[good, poor])

    assert result.status == 0
    runs = {(run["llm"], run["spec"], run["seed"]): run for run in result.lines}
    assert runs.keys() == {(llm, "cvrp", seed) for llm in (good, poor) for seed in (0, 1)}
    assert [runs[good, "cvrp", 1][key] for key in ("found_by", "queries")] == ["llm", 2]
    assert [runs[poor, "cvrp", 1][key] for key in ("accepted", "stop")] == [False, "max_queries"]
    assert len(rows("runs.csv")) == 4
    first, second = (row for row in rows("totals.csv") if not row["spec"])
    assert (first["successes"], first["tokens_per_success"]) == ("2", "1000.0")
    assert (second["hit_budget"], second["tokens_per_success"]) == ("2", "")
    assert (second["mean_queries"], second["first_valid_mean_queries"]) == ("3.0", "1.0")
    assert float(second["total_cost_usd"]) == pytest.approx(6 * (400 * 0.5 + 100 * 1.5) / 1e6)
    latex = Path("out/tables.tex").read_text()
    assert r"2/2 & 100\% & 34\% to 100\%" in latex
    assert "gpt-4o-mini & gpt-3.5-turbo & 2 & +100 {[}-78, +100{]} & -1.0 (too few)" in latex
    assert "paper: GPT-3.5-turbo & 11/11 & 2 & 3,074" in latex
    assert not Path("cache").exists()


def test_every_model_is_judged_on_the_same_seeds(serve, monkeypatch, remembering_judge):
    seeds = []

    def judge(spec, sandbox, seed, device, **options):
        seeds.append(seed)
        return remembering_judge(spec, sandbox, seed, device, **options)

    monkeypatch.setattr(task, "Judge", judge)
    server = serve(RIGHT)
    compare_models([server.llm("a"), server.llm("b")], ["cvrp"], jobs=1)
    assert seeds == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_runs_go_in_parallel(serve):
    together = threading.Barrier(3, timeout=60)
    server = serve(lambda request: (together.wait(), RIGHT)[1])
    assert all(run["accepted"] for run in comparing("--json", llms=[server.llm()], seeds=3).lines)


def test_repair_is_off_unless_asked_and_never_the_models_success(serve):
    llm = serve(NEAR_MISS).llm()
    assert not compare_models([llm], ["cvrp"], seeds=1, max_queries=1).runs[0].accepted
    result = comparing("--repair", "--max-queries", 1, "--llm", "search", llms=[llm], seeds=1)
    model, search = rows("totals.csv")[:2]
    assert (model["successes"], model["found_by_repair"]) == ("0", "1")
    assert (search["successes"], search["found_by_search"], search["mean_tokens"]) == (
        "1",
        "1",
        "0.0",
    )
    assert [run["found_by"] for run in rows("runs.csv")] == ["repair", "search"]
    assert "by repair" in result.stdout


def test_the_total_budget_holds_across_parallel_runs_and_resumes(serve):
    server = serve(Say(PROSE, tokens=(10_000, 1000)))
    options = "--price", "100,100", "--reply-tokens", 1000, "--max-queries", 2, "--json"

    cut = comparing(*options, "--max-total-cost", 4, llms=[server.llm()], seeds=6)

    assert (cut.status, len(cut.lines), len(server.requests)) == (1, 6, 3)
    assert sum(run["cost_usd"] for run in cut.lines) == pytest.approx(3.3)
    assert "total_budget" in {run["stop"] for run in cut.lines}
    assert masksynth("compare", "--out", "out", "--resume").status == 1
    assert len(server.requests) == 3
    assert masksynth("compare", "--out", "out", "--resume", "--max-total-cost", 99).status == 0
    assert len(server.requests) == 12


def test_resuming_takes_added_models_and_seeds_and_a_moved_server(serve):
    first, moved, added = serve(RIGHT), serve(RIGHT), serve(WRONG)
    comparing("--max-queries", 2, llms=[first.llm()])
    assert comparing(llms=[first.llm()]).status == 2

    result = comparing("--resume", "--json", llms=[moved.llm(), added.llm("new")], seeds=3)

    assert [len(server.requests) for server in (first, moved, added)] == [2, 1, 6]
    assert sorted(run["llm"] for run in result.lines) == sorted([moved.llm(), added.llm("new")] * 3)
    assert "--strategy eoh" in comparing("--resume", "--strategy", "sample").stderr
    assert masksynth("compare", "--out", "out", "--resume").status == 0


def test_one_providers_failure_stops_that_model_alone(serve):
    broken, working = serve(error(401, "Who are you?"), RIGHT), serve(RIGHT)
    llms = [broken.llm("a"), working.llm("b")]
    result = comparing("--json", "--jobs", 1, llms=llms)
    assert result.status == 3
    assert "Who are you?" in result.stderr
    stops = [run["stop"] for run in result.lines]
    assert stops == ["provider_failed", "accepted", "not_started", "accepted"]
    assert comparing("--resume", llms=llms).status == 0
    assert (len(broken.requests), len(working.requests)) == (3, 2)


def test_ctrl_c_keeps_what_was_paid_for(serve, ctrl_c):
    server = serve(RIGHT, WRONG, ctrl_c, RIGHT)
    assert comparing("--jobs", 1, llms=[server.llm()], seeds=3).status == 130
    assert [run["stop"] for run in rows("runs.csv")] == ["accepted", "interrupted", "not_started"]
    assert comparing("--resume", llms=[server.llm()], seeds=3).status == 0
    assert [run["queries"] for run in rows("runs.csv")] == ["1", "2", "1"]
    assert len(server.requests) == 5


def test_a_stored_comparison_can_be_replayed(serve):
    server = serve(RIGHT, WRONG, RIGHT)
    stored = compare_models([server.llm()], ["cvrp"], seeds=2, jobs=1, out="out")
    again = compare_models(["replay:out"], max_total_queries=0)
    assert [run.queries for run in again.runs] == [run.queries for run in stored.runs] == [1, 2]
    assert all(run.accepted and run.replayed for run in again.runs)
    assert len(server.requests) == 3


def test_a_dry_run_sends_and_writes_nothing():
    models = "--llm", "openai:gpt-4o-mini", "--llm", "openai:mine", "--llm", "search"
    priced, unpriced, search, whole = masksynth("compare", *models, "--dry-run", "--json").lines
    assert (priced["runs"], priced["queries"], whole["queries"]) == (55, 55 * 40, 2 * 55 * 40)
    assert priced["cost_usd"] > 55 * 40 * 32_000 * 0.6 / 1e6
    assert [case["cost_usd"] for case in (unpriced, search, whole)] == [None, 0, None]
    capped = masksynth("compare", *models[:2], "--dry-run", "--max-total-cost", 2)
    assert "$2.00" in capped.stdout
    assert not list(Path().iterdir())


def test_an_experiment_file_gives_each_model_its_settings(serve, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-lab-0123456789")
    server, label = serve(RIGHT), "=cmd|</script>[bold]\x1b_50%"
    Path("lab/prompts").mkdir(parents=True)
    Path("lab/prompts/i1.j2").write_text("Go.")
    Path("lab/mine.yaml").write_text("name: mine\nbase: cvrp\n")
    Path("lab/experiment.yaml").write_text(
        f"""
        specs: [mine.yaml]
        seeds: 1
        temperature: 0.5
        models:
          - {server.llm()}
          - llm: {server.llm()}
            label: {json.dumps(label)}
            temperature: 1
            price: {{input: 1, output: 2}}
            key_variable: LAB_KEY
            templates: prompts
        """,
        encoding="utf-8-sig",
    )

    result = masksynth("compare", "lab/experiment.yaml", "--jobs", 1, "--out", "out")

    plain, tuned = server.requests
    assert (plain.body["temperature"], tuned.body["temperature"], tuned.prompt) == (0.5, 1, "Go.")
    assert tuned.headers["authorization"] == "Bearer sk-lab-0123456789"
    assert float(rows("runs.csv")[1]["cost_usd"]) == pytest.approx(600 / 1e6)
    texts = (path for path in Path("out").rglob("*.*") if path.is_file() and path.suffix != ".pdf")
    files = "".join(path.read_text() for path in texts)
    assert "sk-lab" not in files
    assert "\x1b" not in files + result.stdout + result.stderr
    assert "</script>[bold]" in result.stdout
    assert "</script>" not in Path("out/report.html").read_text()
    assert rows("runs.csv")[1]["llm"].startswith("'=cmd")
    assert r"\textbackslash{}x1b\_50\%" in Path("out/tables.tex").read_text()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("modles: [search]", "did you mean 'models'"),
        ("models: [{llm: search, temprature: 1}]", "models.0.temprature"),
        ("models: [{label: x}]", "needs an llm"),
        ("models: search", "models"),
        ("seeds: 0", "seeds"),
        ("jobs: 0", "jobs"),
        ("strategy: [eoh, smaple]", "strategy"),
        ("strategy: []", "strategy"),
        ("models: [{llm: search, price: {input: -1, output: 1}}]", "price.input"),
        ("- search", "models"),
    ],
)
def test_a_slip_in_an_experiment_file_is_named(text, named):
    Path("experiment.yaml").write_text(text)
    result = masksynth("compare", "experiment.yaml")
    assert result.status == 2
    assert "experiment.yaml" in result.stderr
    assert named in result.stderr


def test_a_missing_key_is_named_before_any_model_is_paid(serve):
    server = serve(RIGHT)
    result = comparing(llms=[server.llm(), "anthropic:claude-haiku-4-5"])
    assert (result.status, server.requests, Path("out").exists()) == (2, [], False)


def test_the_papers_figures_add_up_to_its_means():
    assert PAPER_FIGURES.keys() == {name.lower() for name in TRAINING_VARIANTS}
    for model, means in enumerate(PAPER_MEANS):
        columns = zip(*(figures[model] for figures in PAPER_FIGURES.values()), strict=True)
        assert [sum(column) / 11 for column in columns] == pytest.approx(means, abs=0.6)


def test_a_checker_may_read_files_beside_it(serve):
    Path("own").mkdir()
    Path("own/spec.yaml").write_text("base: cvrp\nchecker: rule.py")
    Path("own/stops.txt").write_text("2")
    Path("own/rule.py").write_text(
        "from pathlib import Path\n"
        "STOPS = int(Path(__file__).with_name('stops.txt').read_text())\n"
        "def check(instance, routes):\n"
        "    return ['too many stops' for route in routes if len(route) > STOPS + 1]\n"
    )
    found = compare_models([serve(RIGHT).llm()], ["own/spec.yaml"], seeds=1, max_queries=1)
    assert "too many stops" in found.runs[0].counterexample


def test_the_papers_figures_never_stand_without_their_caveat(serve):
    result = comparing("--spec", "ocvrp", "--max-queries", 1, llms=[serve(PROSE).llm()], seeds=1)
    shown = {
        "\n\n": result.stdout,
        "<h2>": Path("out/report.html").read_text(),
        r"\begin{table}": Path("out/tables.tex").read_text(),
    }
    for separator, text in shown.items():
        tables = [table for table in text.split(separator) if "paper: GPT" in table]
        assert len(tables) == 2
        assert all("not comparable" in table for table in tables)
        lines = [line for line in text.splitlines() if "paper: GPT" in line]
        assert all("harder prompt" in line for line in lines)
    assert "127.0.0.1" not in result.stdout + shown[r"\begin{table}"]


def test_success_at_k_and_medians(serve):
    server = serve(RIGHT, PROSE, RIGHT, PROSE)
    result = comparing("--jobs", 1, "--max-queries", 9, llms=[server.llm()], seeds=3)
    assert [row["successes"] for row in rows("success_at_k.csv")] == ["1"] + ["2"] * 8
    total = rows("totals.csv")[0]
    assert (total["llm"], total["mean_queries"]) == (server.llm(), "4.0")
    assert (total["median_queries"], total["median_tokens"]) == ("2.0", "1000.0")
    header, row = result.stdout.partition("Success within k queries\n")[2].splitlines()[:2]
    assert header.split() == ["model", "success@1", "success@2", "success@5", "success@9"]
    assert row.startswith("gpt-4o-mini  33% [6%, 79%]  67% [21%, 94%]")


def test_a_weaker_sandbox_is_warned_of_once(serve, monkeypatch):
    monkeypatch.setattr(Sandbox, "missing", ["no filter on system calls"])
    assert comparing(llms=[serve(RIGHT).llm()]).stderr.count("sandbox is weaker") == 1


def test_only_the_plain_prompt_is_called_the_papers_task(serve):
    llm = serve(PROSE).llm()
    models = [{"llm": llm, "label": label, "prompt": label} for label in ("plain", "guided")]
    compare_models(models, ["cvrp"], seeds=1, max_queries=1, out="out")
    tables = Path("out/tables.tex").read_text().split(r"\begin{table}")
    tables = [table for table in tables if "paper: GPT" in table]
    assert ["is the paper's task" in table for table in tables] == [True, False] * 2
    assert ["harder prompt" in table for table in tables] == [False, True] * 2
    assert ["\nplain &" in table for table in tables[:2]] == [True, False]
    assert "By spec: plain" in tables[2]
