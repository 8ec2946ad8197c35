"""Solving into a folder that holds an earlier plan."""

import csv
import errno
from pathlib import Path

import pytest

from tests.support.cli import masksynth
from tests.support.instance_files import write

ORDERS = "id,lat,lon,demand,note\nhub,52,5,,\n007,52.1,5,4,gate\nb,52,5.1,4,\n"
PLAN = ["day.geojson", "day.html", "day.sol", "day.stops.csv", "day.summary.csv"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def solve(tmp_path, out):
    def solve(*more, orders=ORDERS, fleet="name,count,capacity\nvan,2,5\n", out=out):
        files = write(tmp_path, "day.csv", orders), "--vehicles", write(tmp_path, "f.csv", fleet)
        return masksynth("solve", *files, "--iterations", 200, "--threads", 1, "--out", out, *more)

    assert solve().status == 0
    return solve


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def rows(sheet):
    return list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))


def add_column(sheet, title, cells):
    """As a spreadsheet would save it: with semicolons, and 007 as a number."""
    edited = [
        row | {title: cells.get(row["id"], ""), "id": row["id"].lstrip("0")} for row in rows(sheet)
    ]
    with sheet.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(edited[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(edited)
    return sheet.read_bytes()


def test_a_sheet_that_nobody_edited_is_replaced_with_its_old_columns(solve, out):
    assert solve(orders=ORDERS.replace("note", "remark")).status == 0
    assert list(contents(out)) == PLAN
    assert list(rows(out / "day.stops.csv")[0])[-2:] == ["break", "remark"]


@pytest.mark.parametrize("as_start", [False, True])
def test_an_edited_sheet_is_kept_and_its_own_columns_follow_the_ids(solve, out, as_start):
    sheet = out / "day.stops.csv"
    edited = add_column(sheet, "Called", {"007": "=yes", "b": "Zoë"})
    more = ["--start-from", sheet] * as_start
    assert "kept as day.stops.earlier-1.csv" in solve(*more, orders=ORDERS + "c,52,5.2,1,\n").stderr
    assert solve(*more).status == 0
    assert list(contents(out)) == sorted([*PLAN, "day.stops.earlier-1.csv"])
    assert contents(out)["day.stops.earlier-1.csv"] == edited
    assert {row["id"]: row["Called"] for row in rows(sheet)} == {
        "hub": "",
        "007": "'=yes",
        "b": "Zoë",
    }
    again = add_column(sheet, "Paid", {})
    solve()
    assert [contents(out)[f"day.stops.earlier-{n}.csv"] for n in (1, 2)] == [edited, again]


def test_own_columns_come_from_a_start_in_another_folder(solve, out, tmp_path):
    edited = add_column(out / "day.stops.csv", "Start (asked)", {"b": "noon"})
    solve("--start-from", out / "day.stops.csv", out=tmp_path / "new")
    assert "noon" in [row["Start (asked)"] for row in rows(tmp_path / "new" / "day.stops.csv")]
    assert contents(out)["day.stops.csv"] == edited


def test_a_sheet_that_cannot_be_read_and_a_solution_to_start_from_are_kept(solve, out):
    (out / "day.stops.csv").write_bytes(b"caf\xe9")
    write(out, "day.sol", "Route #1: 1 2\n")
    assert "no column is carried over" in solve("--start-from", out / "day.sol").stderr
    assert contents(out)["day.stops.earlier-1.csv"] == b"caf\xe9"
    assert contents(out)["day.earlier-1.sol"] == b"Route #1: 1 2\n"


@pytest.mark.parametrize(("fleet", "status"), [("capacity\n5", 1), ("capacity\n3", 2)])
def test_without_a_plan_the_old_one_is_set_aside(solve, out, fleet, status):
    before = contents(out)
    assert solve(fleet=fleet).status == status
    assert list(contents(out).values()) == list(before.values())
    assert all(".earlier-1." in name for name in contents(out))


def test_a_typo_leaves_the_old_plan(solve, out):
    before = contents(out)
    assert solve(fleet="capacity\nfive").status == 2
    assert contents(out) == before


@pytest.mark.parametrize("name", PLAN)
def test_a_full_disk_is_named_and_changes_nothing(solve, out, monkeypatch, name):
    def fills(path, content):
        write_bytes(path, content[:9] if name in path.name else content)
        if name in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    add_column(out / "day.stops.csv", "Called", {"b": "yes"})
    before, write_bytes = contents(out), Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", fills)
    result = solve(orders=ORDERS + "c,52,5.2,1,\n")
    assert (result.status, f"{out / name}: No space left" in result.stderr) == (2, True)
    assert contents(out) == before
