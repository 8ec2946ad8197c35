"""Rests, closings, places, the cost of time and the past, on a plan's sheets."""

import json
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from masksynth import check
from masksynth.solving.plots import draw_routes
from masksynth.solving.sheets.writing import PlanFiles
from tests.support.plan_files import Page, rows

VAN = {"name": "van", "capacity": 9, "loading_time": 10, "working_hours": [0, 900]}
VAN |= {"max_driving": 100, "break_duration": 30, "start_place": "home", "end_place": "garage"}
VAN |= {"time_cost": 0.5, "overtime_after": 400, "overtime_cost": 2}
DAY = {
    "variant": "cvrptw",
    "ids": ["depot", "a", "b", "home", "garage"],
    "coordinates": [[0, 0], [120, 0], [120, 50], [-20, 0], [120, 130]],
    "demand": [0, 2, 3, 0, 0],
    "time_windows": [[0, 900], [0, 180], [200, 600], [0, 900], [0, 900]],
    "closed_between": [[], [], [[220, 330]], [], []],
    "service_time": [0, 5, 5, 0, 0],
    "vehicles": [VAN],
}


@pytest.fixture
def result(tmp_path):
    result = check(DAY, [[0, 1, 2]])
    assert (result.violations, result.unserved) == ((), ())
    PlanFiles(tmp_path, "day").write(result)
    return result


def test_the_stop_sheet_has_the_rests_and_the_days_ends(result, tmp_path):
    keys = "id", "arrival", "start", "load", "quantity", "break", "distance"
    assert [",".join(row[key] for key in keys) for row in rows(tmp_path)] == [
        "home,0,0,0,,0,0",
        "depot,20,20,5,,0,20",
        "a,180,180,3,2,30,140",
        "b,235,330,0,3,0,190",
        "garage,415,415,0,,0,270",
    ]
    assert check(DAY, tmp_path / "day.stops.csv").to_data() == result.to_data()


def test_a_day_may_begin_and_end_at_another_depot(tmp_path):
    van = {"capacity": 9, "depot": 1, "start_place": 0, "end_place": 0}
    day = {"variant": "mdcvrp", "depots": 2, "coordinates": [[0, 0], [0, 3], [4, 3]]}
    day |= {"demand": [0, 0, 2], "vehicles": [van]}
    result = check(day, [[1, 2]])
    PlanFiles(tmp_path, "day").write(result)
    assert [row["id"] + row["load"] for row in rows(tmp_path)] == ["00", "12", "20", "00"]
    assert check(day, tmp_path / "day.stops.csv").to_data() == result.to_data()


def test_the_page_shows_each_rest_and_closing(result, tmp_path):
    page = Page(tmp_path)
    assert {"Rest 110–140", "Rest 235–330", "200–220\n330–600", "2 of 2"} <= set(page.words)
    rests = [each["title"] for _, each in page.tags if each.get("class") == "rest"]
    assert rests == ["rest 110–140", "rest 235–330"]


def test_the_summary_has_the_cost_of_time(result, tmp_path):
    (van,) = rows(tmp_path, "day.summary.csv")
    times = {"shift": 415, "driving": 270, "service": 20, "waiting": 95, "break": 30}
    costs = {"overtime": 15, "time_cost": 207.5, "overtime_cost": 30, "cost": result.objective}
    assert {key: float(van[key]) for key in times | costs} == times | costs


def test_the_plot_and_the_geojson_have_the_real_ends(result, tmp_path):
    axes = Figure().subplots()
    draw_routes(axes, result.file, result.routes)
    dashed = [line.get_xydata().tolist() for line in axes.lines if line.get_linestyle() == "--"]
    assert dashed == [[[-20, 0], [0, 0]], [[120, 50], [120, 130]]]
    orders, fleet = tmp_path / "orders.csv", tmp_path / "fleet.csv"
    orders.write_text("id,type,lat,lon,demand\nD,depot,52,1,\nA,,52,2,1\nH,place,53,1,\n")
    fleet.write_text("capacity,end_place\n5,H\n")
    PlanFiles(tmp_path, "day").write(check(orders, [[0, 1]], vehicles=fleet, speed=60))
    line, *points = json.loads((tmp_path / "day.geojson").read_text())["features"]
    assert line["geometry"]["coordinates"] == [[1, 52], [2, 52], [1, 53]]
    assert [point["properties"]["type"] for point in points] == ["depot", "stop", "place"]


def test_stops_that_began_before_replanning_are_marked(result, tmp_path):
    record = {"vehicle": 0, "unit": 0, "nodes": [0, 1], "aboard": [2], "then": "trip"}
    record |= {"times": [0, 0, 0, 20, 20, 30, 180, 180, 185], "rounding": 0}
    past = {"now": 182, "out_of_service": [], "days": {1: record}}
    file = replace(result.file, instance=result.file.instance | {"past": past})
    PlanFiles(tmp_path, "day").write(replace(result, file=file))
    page = Page(tmp_path)
    assert [text for text in page.words if text[0] == "("] == ["(done)", "(done)", "(begun)"]
    assert sum(each.get("class") == "now" for _, each in page.tags) == 1
