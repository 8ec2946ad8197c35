"""Reports, and the stored formats. `frozen/` is a scripted server's run in format version 1."""

import json
import os
import re
import shutil
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from masksynth.evolution import charts
from masksynth.masks.charts import WitnessMap
from masksynth.masks.judge import Witness
from masksynth.masks.results import MASK_RESULTS, MaskSummary
from tests.support.cli import masksynth
from tests.support.replies import RIGHT

pytestmark = pytest.mark.usefixtures("quick")

FROZEN = Path(__file__).with_name("frozen")
RUN = Path("stored/runs/scripted/cvrp/seed-0")


@pytest.fixture(autouse=True)
def stored(quick):
    RUN.mkdir(parents=True)
    shutil.copy(FROZEN / "events.jsonl", RUN)
    shutil.copy(FROZEN / "comparison.json", "stored")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        return [a["aria-label"] for tag, a in self.tags if tag == "svg" and "aria-label" in a]

    @property
    def is_self_contained(self):
        fetches = [tag for tag, a in self.tags if "src" in a or tag in ("script", "link")]
        return not fetches and not re.search(r"@import|url\((?!#)", self.text)


def test_the_frozen_log_gives_the_frozen_summary():
    frozen = json.loads((FROZEN / "summary.json").read_text())
    assert frozen.items() <= MaskSummary.of(MASK_RESULTS.read(RUN)).model_dump().items()
    assert (frozen["queries"], frozen["attempts"], frozen["cost_usd"]) == (3, 1, 0.0018)


def test_the_frozen_comparison_can_be_replayed():
    run = masksynth("compare", "--llm", "replay:stored", "--json").json
    assert (run["accepted"], run["queries"]) == (True, 3)


def test_a_runs_report_shows_every_prompt_candidate_and_counterexample():
    assert masksynth("report", RUN).stdout.strip() == str(RUN / "report.html")
    page, record = Page(RUN / "report.html"), MASK_RESULTS.read(RUN)
    assert page.is_self_contained
    assert page.pictures == ["Score by query", "Lineage", "The counterexample"]
    assert all(reply.prompt in page.text and reply.reply in page.text for reply in record.replies)
    assert all(judged.code.strip() in page.text for judged in record.candidates)
    assert record.candidates[0].verdict.counterexample in page.text
    assert sum(a.get("id", "").startswith("edge-") for _, a in page.tags) == 1


def test_a_comparisons_report_has_its_charts_and_working_links():
    assert masksynth("report", "stored").status == 0
    page = Page("stored/report.html")
    assert page.is_self_contained
    units = "cost in dollars", "cost in tokens", "queries", "tokens", "dollars"
    assert page.pictures == [f"Success against {unit}" for unit in units]
    tags = [tag for tag, _ in page.tags if tag in ("table", "figure")]
    assert tags[:3] == ["table", "figure", "table"]
    assert page.text.index("Which model, at what cost") < page.text.index("Success")
    links = [Path("stored", attributes["href"]) for tag, attributes in page.tags if tag == "a"]
    starts = Counter(link.read_bytes()[:5] for link in links)
    assert starts == {b"%PDF-": 5, b"<?xml": 5, b"<!doc": 1}


def test_a_rebuilt_report_is_the_same_to_the_byte():
    def rebuilt():
        masksynth("report", "stored")
        return [path.read_bytes() for path in sorted(Path("stored/figures").iterdir())]

    assert rebuilt() == rebuilt()


def test_a_run_that_was_killed_has_a_report():
    log = RUN / "events.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]) + b'{"time": "20')
    assert masksynth("report", RUN).status == 0
    assert "interrupted" in Page(RUN / "report.html").text


@pytest.mark.parametrize("path", [RUN / "events.jsonl", Path("stored/comparison.json")])
def test_a_newer_format_is_refused(path):
    path.write_text(re.sub(r'"version": ?1', '"version":2', path.read_text(), count=1))
    result = masksynth("report", "stored")
    assert result.status == 2
    assert "upgrade" in result.stderr


def test_a_folder_without_results_is_refused():
    assert "events.jsonl" in masksynth("report", ".").stderr


@pytest.mark.parametrize("coordinates", [None, [[5, 5]] * 4, [[0, 0], [9, 0], [9, 9], [0, 9]]])
def test_a_counterexample_is_drawn_with_every_node_in_sight(coordinates):
    instance = {"distance_matrix": [[0] * 4] * 4, "depots": 2, "coordinates": coordinates}
    drawn = WitnessMap.of(Witness(instance=instance, tour=[0, 2, 1], node=3))
    assert len(set(map(tuple, drawn.points))) == 4
    assert all(abs(value) <= 0.5 for point in drawn.points for value in point)
    there, back = drawn.legs  # the first route returns to depot 0, not to the next one's depot
    assert back == there[::-1] == (2, 0)


@pytest.mark.parametrize("largest", [0, 0.00037, 1, 7, 2500, 123_456])
def test_an_axis_covers_its_values_in_few_ticks(largest):
    axes = Figure().subplots()
    charts.share_against(axes, "dollars", largest, in_dollars=True)
    ticks = axes.get_xticks()
    assert ticks[-1] >= largest
    assert 2 <= len(ticks) <= 7


def test_the_frozen_run_can_be_resumed_with_its_costs(serve):
    server = serve(RIGHT)
    options = "--llm", server.llm("scripted"), "--out", RUN, "--resume", "--json"
    run = masksynth("run", "cvrp", *options).json
    assert (run["accepted"], run["cost_usd"], server.requests) == (True, 0.0018, [])
    assert run["cost_sources"] == ["unrecorded"]


@pytest.mark.filterwarnings("error")
def test_a_plug_ins_label_stays_text_in_a_chart():
    first, second = MASK_RESULTS.read(RUN).candidates
    labels = {"$\\x{$": first, "<b>&日本": second}
    drawn = charts.lineage([j.model_copy(update={"operator": text}) for text, j in labels.items()])
    Path("chart.html").write_text(drawn, encoding="utf-8")
    page = Page("chart.html")
    assert all(text in page.text for text in labels)
    assert "b" not in dict(page.tags)
    assert [a for tag, a in page.tags if tag == "a"] == [
        {"xlink:href": f"#candidate-{number}"} for number in (1, 2)
    ]


def test_a_report_is_drawn_again_only_if_its_log_is_newer_or_it_is_asked_for():
    report = RUN / "report.html"
    logged = (RUN / "events.jsonl").stat().st_mtime
    for written, is_kept in [(logged - 5, False), (logged + 5, True)]:
        report.write_text("earlier")
        os.utime(report, (written, written))
        MASK_RESULTS.write(RUN)
        assert (report.read_text() == "earlier") == is_kept
    masksynth("report", RUN)
    assert "Lineage" in report.read_text(encoding="utf-8")
