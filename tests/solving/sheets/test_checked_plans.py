"""`check --out`: the files of a plan that was made by hand, and each vehicle's summary."""

import json
import re
from dataclasses import replace

import pytest

from masksynth.specs import Spec, load_spec
from tests.support.cli import masksynth
from tests.support.instance_files import CVRP, write
from tests.support.plan_files import Page, rows

ORDERS = """\
id,x,y,demand,open,close,service,penalty,pallets
D,0,0,,08:00,18:00,,,
A,30,0,4,,09:00,10,,2
B,30,40,3,10:00,,5,,1.5
C,0,20,5,,,5,,3
E,9,9,1,,,5,70,4
"""
FLEET = "name,count,capacity,fixed_cost,distance_cost,max_trips,loading_time\nvan,2,8,50,0.5,2,15\n"
PLAN = "route,id\n1,A\n1,B\n2,C\n"
LATE = "route,id\n1,B\n1,A\n2,C\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def checked(tmp_path, out):
    def checked(plan=PLAN, *more, orders=ORDERS):
        plan = write(tmp_path, "plan.csv", plan) if isinstance(plan, str) else plan
        fleet = "--vehicles", write(tmp_path, "fleet.csv", FLEET), "--speed", 60
        day = write(tmp_path, "day.csv", orders)
        return masksynth("check", day, plan, *fleet, "--out", out, "--json", *more)

    return checked


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def test_the_summary_has_each_vehicles_figures_and_adds_up(checked, tmp_path, out):
    write(tmp_path, "cost.py", "def cost(instance, route):\n    return 0.25 * len(route)\n")
    spec = "base: cvrptw\nattributes: {pallets: {per: customer}}\ncost: cost.py\n"
    result = checked("route,id\n1,A\n1,B\n1,D\n1,C\n", "--spec", write(tmp_path, "s.yaml", spec))
    assert (out / "day.summary.csv").read_text().splitlines() == [
        "route,vehicle,vehicle_number,orders,start,end,hours,shift,driving,service,waiting,break,"
        "overtime,distance,fixed_cost,distance_cost,time_cost,overtime_cost,spec_cost,penalties,"
        "cost,delivered,total_pallets",
        "1,van,1,3,08:00,11:55,3.917,235,160,50,25,0,0,160,50,80,0,0,1.25,0,131.25,12,6.5",
        "unserved,,,1,,,,,,,,,,0,0,0,0,0,0,70,70,1,4",
    ]
    assert (result.status, result.json["objective"]) == (0, 131.25 + 70)
    assert {"3:55", "2:40", "6.5", "131.25", "Penalties", "201.25"} <= set(Page(out).words)


@pytest.mark.parametrize(
    ("keys", "column"),
    [
        ({"variant": "op", "prize": [0, 2, 3], "distance_limit": 99}, "prize"),
        ({"variant": "pctsp", "prize": [0, 2, 3], "penalty": [0, 7, 9], "min_prize": 1}, "cost"),
    ],
)
def test_prizes_and_their_penalties_add_up_too(tmp_path, out, keys, column):
    day = write(tmp_path, "day.json", json.dumps(keys | {"coordinates": [[0, 0], [3, 4], [1, 1]]}))
    result = masksynth("check", day, write(tmp_path, "p.json", "[[0, 1]]"), "--out", out, "--json")
    counted = [row for row in rows(out, "day.summary.csv") if column == "cost" or row["start"]]
    assert sum(float(row[column]) for row in counted) == result.json["objective"]


def test_the_edited_sheet_and_summary_are_kept_where_they_are_written_over(checked, out):
    checked()
    sheet, before = out / "day.stops.csv", contents(out)
    edited = "route,id,Quantity,Phone,quantity\n1,A,two boxes,+44 1,4\n2,B,,,3\n2,C,,,5\n"
    sheet.write_text(edited)
    (out / "day.summary.csv").write_text("mine")
    assert checked(sheet).status == checked(sheet).status == 0
    assert {name: text for name, text in contents(out).items() if name not in before} == {
        "day.earlier-1.sol": before["day.sol"],
        "day.stops.earlier-1.csv": edited.encode(),
        "day.summary.earlier-1.csv": b"mine",
    }
    assert [row["id"] for row in rows(out)] == [*"DAD", *"DBCD"]
    last = [("break", "0"), ("pallets", "2"), ("added Quantity", "two boxes"), ("Phone", "'+44 1")]
    assert list(rows(out)[1].items())[-4:] == last
    assert {"two boxes", "+44 1"} <= set(Page(out).words)


def test_columns_of_the_users_that_have_our_later_names_are_not_lost(checked, out):
    first_release = "route,id,vehicle_number,pallets,break\n1,A,,2,lunch\n1,B,,1.5,\n2,C,,3,\n"
    orders = ORDERS.replace("penalty,pallets", "penalty,pallets,quantity,order quantity")
    orders = orders.replace(",10,,2", ",10,,2,a crate,a box")
    for plan in (first_release, out / "day.stops.csv"):
        assert checked(plan, "--carry", "quantity", orders=orders).status == 0
        (out / "day.html").unlink()
        assert list(rows(out)[1].items())[11:] == [
            *[("quantity", "4"), ("break", "0"), ("pallets", "2")],
            *[("order order quantity", "a crate"), ("order quantity", "a box")],
            ("added break", "lunch"),
        ]


def test_a_broken_plan_says_so_everywhere_and_replaces_no_sound_one(checked, out):
    checked()
    sound = contents(out)
    assert checked(LATE).status == 1
    result = checked(LATE)
    (violation,) = result.json["violations"]
    kept = [text for name, text in contents(out).items() if ".earlier-" in name]
    assert (kept, (out / "day.sol").exists()) == (list(sound.values()), False)
    assert [row["broken_rules"] for row in rows(out)] == [violation, *[""] * 6]
    assert [row["broken_rules"] for row in rows(out, "day.summary.csv")] == [violation, "", ""]
    words = Page(out).words
    assert (words.count(f"R{violation[1:]}"), words.count("late")) == (2, 1)
    assert sum("breaks a rule elsewhere" in text for text in words) == 1
    assert checked(out / "day.stops.csv").json == result.json
    assert checked().status == 0
    assert "broken_rules" not in rows(out)[0]


@pytest.mark.parametrize("plan", ["route,id\n1,A\n1,B\n", PLAN + "2,A\n", PLAN + "3,E\n"])
def test_a_fault_of_no_single_route_is_on_the_sheets(checked, out, plan):
    result = checked(plan)
    assert result.status == 1
    assert result.json["violations"][0] in rows(out)[0]["broken_rules"]


def test_routes_that_cannot_be_driven_change_nothing(checked, tmp_path, out):
    checked()
    before = contents(out)
    result = checked(write(tmp_path, "plan.json", "[[0, 9]]"))
    assert (result.status, contents(out)) == (1, before)
    assert "no sheet is written" in result.stderr


def test_the_solution_that_is_checked_stays_as_it_is(tmp_path):
    solution = write(tmp_path, "day.sol", "Route #1: 1 2\nRoute #2: 3 4\nTime 3\n")
    arguments = write(tmp_path, "day.vrp", CVRP), solution, "--out", tmp_path
    assert masksynth("check", *arguments).status == 0
    assert solution.read_text().endswith("Time 3\n")
    assert [row["id"] for row in rows(tmp_path)] == [*"0120", *"0340"]


def test_a_spec_with_a_timetable_of_its_own_gets_no_times(checked, out):
    orders = ORDERS.replace("pallets", "break_after,break_time").replace(",10,,2", ",10,,500,90")
    orders = orders.replace(",1.5", "").replace(",,3\n", "\n").replace("70,4", "70")
    assert checked(PLAN, "--spec", "cvrptw_breaks", orders=orders).status == 0
    for key in ("arrival", "start", "departure", "wait", "break"):
        assert {row[key] for row in rows(out)} == {""}
    assert {row["end"] + row["shift"] for row in rows(out, "day.summary.csv")} == {""}
    page = Page(out)
    shown = set(re.findall(r"\d?\d:\d\d", " ".join(page.words)))
    assert shown == {"00:00", "08:00", "09:00", "10:00", "18:00"}  # the windows
    assert sum("No times are shown" in text for text in page.words) == 3


@pytest.mark.parametrize("name", ["darp", "cvrptw_breaks"])
def test_an_own_timetable_is_stored_and_changes_no_fingerprint(name):
    spec = load_spec(name)
    assert Spec.from_data(spec.to_data()).own_timetable
    assert spec.priced_fingerprint == replace(spec, own_timetable=False).priced_fingerprint
