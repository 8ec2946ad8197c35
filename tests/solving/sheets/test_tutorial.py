"""The tutorial on planning a day, with its own files."""

import shutil
from pathlib import Path

from masksynth.solving.sheets import PLAN_SUFFIXES
from tests.project.test_docs import ROOT, blocks, commands
from tests.support.cli import masksynth
from tests.support.plan_files import rows

PAGE = ROOT / "docs" / "tutorials" / "planning-a-day.md"
FILES = PAGE.with_suffix("")
QUICKLY = ["--iterations", 2000, "--threads", 1, "--start", "insertion"]


def test_the_page_shows_its_files_as_they_are():
    shown = blocks(PAGE, "csv")[:2] + blocks(PAGE, "yaml", "python")
    names = ["orders.csv", "fleet.csv", "wholesale.yaml", "wholesale.py"]
    for text, name in zip(shown, names, strict=True):
        assert (FILES / name).read_text(encoding="utf-8").startswith(text)


def test_the_commands_do_what_the_page_says(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "day"))
    plain, solve, check, replan, noon, drop = commands("".join(blocks(PAGE, "sh")))
    assert "'tail_lift'" in masksynth(*plain, *QUICKLY).stderr
    plan = masksynth(*solve, *QUICKLY, "--json").json
    assert (plan["feasible"], plan["compiled"], plan["unserved"]) == (True, True, [])
    written = sorted(path.name for path in (tmp_path / "day" / "plan").iterdir())
    assert written == [f"orders{suffix}" for suffix in sorted(PLAN_SUFFIXES)]
    for solution in ("plan/orders.stops.csv", "plan/orders.sol"):
        checked = masksynth(*check[:2], solution, *check[3:], "--json").json
        assert checked == {key: plan[key] for key in checked}
    assert sorted(path.name for path in (tmp_path / "day" / "plan").iterdir()) == written

    assert masksynth(*noon, *QUICKLY).status == 0
    before, after = (
        {
            (row["id"], row["start"])
            for row in rows(Path(name), "orders.stops.csv")
            if row["quantity"] and row["start"] < "11:00"
        }
        for name in ("plan", "noon")
    )
    assert before == after != set()

    orders, fleet = tmp_path / "day" / "orders.csv", tmp_path / "day" / "fleet.csv"
    orders.write_text(orders.read_text().replace("0036,", "0099,"))
    again = masksynth(*replan, *QUICKLY, "--json")
    assert again.json["feasible"]
    assert "passed over 1 stop" in again.stderr

    fleet.write_text(fleet.read_text().replace("lorry,2", "lorry,1"))
    assert "unserved 00" in masksynth(*drop, *QUICKLY).stdout
    assert "Unserved" in (tmp_path / "day" / "short" / "orders.html").read_text(encoding="utf-8")
