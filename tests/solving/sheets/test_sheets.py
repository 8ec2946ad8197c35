"""The files of a plan, and reading its stop sheet back."""

import json

import pytest

from masksynth import check
from masksynth.errors import InputError
from masksynth.formats.solutions import read_solution
from masksynth.solving.sheets.days import lines_in_words
from masksynth.solving.sheets.writing import PlanFiles
from tests.support.cli import masksynth
from tests.support.instance_files import CVRP, write
from tests.support.plan_files import Page, rows
from tests.support.sheet_files import FLEET, ORDERS

MINUTES = ",YARD,007,B 2,C3\nYARD,0,10,20,30\n007,10,0,25,40\nB 2,20,25,0,15\nC3,30,40,15,0\n"
PLAN = {"routes": [[0, 2, 3], [0, 1]], "vehicles": [0, 1], "units": [1, 0]}


@pytest.fixture
def planned(tmp_path):
    """Checks a plan, and writes its files."""

    def planned(plan=PLAN, orders=ORDERS, fleet=FLEET, matrix=MINUTES, **options):
        if matrix:
            path = write(tmp_path, "matrix.csv", matrix)
            options |= {"distance_matrix": path, "duration_matrix": path}
        vehicles = fleet and write(tmp_path, "fleet.csv", fleet)
        result = check(write(tmp_path, "day.csv", orders), plan, vehicles=vehicles, **options)
        assert result.violations == ()
        PlanFiles(tmp_path, "day").write(result)
        return result

    return planned


def test_the_stop_sheet_has_each_stop_in_the_users_terms(planned, tmp_path):
    result = planned()
    assert (tmp_path / "day.stops.csv").read_text().splitlines() == [
        "route,vehicle,sequence,id,arrival,start,departure,wait,load,distance,vehicle_number,"
        "quantity,break,goods,note",
        "1,van,0,YARD,07:00,07:00,07:00,0,750.5,0,2,,0,,",
        "1,van,1,B 2,07:20,07:20,07:30,0,450,20,2,300.5,0,dry,",
        "1,van,2,C3,07:45,13:00,13:20,315,0,35,2,450,0,dry,",
        "1,van,3,YARD,13:50,13:50,13:50,0,0,65,2,,0,,",
        "2,cool van,0,YARD,07:50,07:50,07:50,0,1200,0,1,,0,,",
        '2,cool van,1,007,08:00,08:00,08:15,0,0,10,1,1200,0,chilled,"Gate 2, ring"',
        "2,cool van,2,YARD,08:25,08:25,08:25,0,0,20,1,,0,,",
    ]
    assert next(lines_in_words(result, True)) == "route 1 (van #2): YARD, B 2, C3"


def test_a_reload_and_a_shift_show_in_the_times(planned, tmp_path):
    fleet = "name,capacity,max_trips,loading_time,shift_limit\nvan,1300,2,20,300\n"
    result = planned([[0, 1, 0, 2, 3]], fleet=fleet)
    assert [(r["id"], r["start"], r["departure"], r["load"]) for r in rows(tmp_path)] == [
        ("YARD", "08:50", "09:10", "1200"),
        ("007", "09:20", "09:35", "0"),
        ("YARD", "09:45", "10:05", "750.5"),
        ("B 2", "10:25", "10:35", "450"),
        ("C3", "13:00", "13:20", "0"),
        ("YARD", "13:50", "13:50", "0"),
    ]
    assert read_solution(tmp_path / "day.stops.csv", result.file.instance).routes == result.routes


def test_geojson_has_longitude_first_and_the_unserved(planned, tmp_path):
    planned({"routes": [[0, 1]], "vehicles": [1]}, drop=True)
    line, *points = json.loads((tmp_path / "day.geojson").read_text())["features"]
    assert line["geometry"]["coordinates"] == [[-2.59, 51.45], [-2.61, 51.47], [-2.59, 51.45]]
    types = {point["properties"]["id"]: point["properties"]["type"] for point in points}
    assert types == {"YARD": "depot", "007": "stop", "B 2": "unserved", "C3": "unserved"}
    assert {"Unserved", "B 2", "1 of 3", "08:00–09:30"} <= set(Page(tmp_path).texts)


def test_cells_stay_text_and_the_page_needs_nothing_else(planned, tmp_path):
    name, note = "=1+1", "<script>alert('é')</script>"
    orders = ORDERS.replace("C3", name).replace("10,dry,", f"10,@dry,{note}")
    fleet, matrix = FLEET.replace("cool van", "-<b>van</b>"), MINUTES.replace("C3", name)
    result = planned(orders=orders.replace("note", "Start"), fleet=fleet, matrix=matrix)
    sheet, page = rows(tmp_path), Page(tmp_path)
    assert (sheet[2]["id"], sheet[1]["goods"], sheet[1]["order Start"]) == ("'=1+1", "'@dry", note)
    assert sheet[-1]["vehicle"] == "'-<b>van</b>"
    assert (tmp_path / "day.stops.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert {name, note, "-<b>van</b>"} <= set(page.words)
    assert not [tag for tag, _ in page.tags if tag in ("script", "link", "img", "iframe")]
    assert all(each.get("href", "#").startswith("#") for _, each in page.tags)
    again = read_solution(tmp_path / "day.stops.csv", result.file.instance).routes
    assert [(r, r.vehicle, r.unit) for r in again] == [([0, 2, 3], 0, 1), ([0, 1], 1, 0)]


def test_a_drivers_page_leads_with_the_address_and_has_the_quantity_and_notes(planned, tmp_path):
    orders = "id,x,y,demand,E-mail address,Driver_notes,Street,Post code\nD,0,0,,,,,\n"
    orders += "A,3,4,7,a@example.org,Ring twice,1 Mill Lane,LE1\nB,3,0,-2,,,,\n"
    planned([[0, 1, 2]], orders, "capacity\n9\n", None)
    words = Page(tmp_path).words
    stops = words[words.index("1 Mill Lane, LE1") :]
    assert stops[:3] == ["1 Mill Lane, LE1", "A", "7"]
    assert stops.index("Ring twice") < stops.index("E-mail address:") < stops.index("collect 2")
    assert "load 7" in words
    assert [row["quantity"] for row in rows(tmp_path)] == ["", "7", "-2", ""]


def test_a_tour_without_times_begins_at_the_first_row(planned, tmp_path):
    planned([[2, 0, 1]], "id,lat,lon\nA,10,179.9\nB,10,-179.9\nC,10.1,180\n", None, None)
    assert [(r["id"], r["arrival"], r["load"]) for r in rows(tmp_path)] == [
        (name, "", "") for name in "ABCA"
    ]
    assert float(rows(tmp_path)[1]["distance"]) == pytest.approx(21.9, abs=0.01)


def test_ids_and_a_matrix_are_enough(planned, tmp_path):
    planned([[0, 1, 2, 3]], "id\nYARD\n007\nB 2\nC3\n", None)
    assert not (tmp_path / "day.geojson").exists()
    assert sum(a.get("id", "").startswith("stop-") for _, a in Page(tmp_path).tags) == 3
    assert "<title>B 2: route 1 35</title>" in (tmp_path / "day.html").read_text(encoding="utf-8")


def test_an_instance_without_ids_or_vehicles_has_no_sheets(tmp_path):
    result = check(write(tmp_path, "a.vrp", CVRP), [[0, 1, 2], [0, 3, 4]])
    assert PlanFiles(tmp_path, "a").write(result) == []


def test_an_edited_sheet_is_checked(planned, tmp_path):
    planned()
    edited = "Monday\nRoute;Vehicle;Sequence;ID\n2;van;1,5;B 2\n1;van;1;C3\n2;cool van;1;7\n"
    sheet = write(tmp_path, "edited.csv", edited + "2;cool van;0;YARD\n")
    options = ["--vehicles", tmp_path / "fleet.csv", "--speed", 30, "--json"]
    verdict = masksynth("check", tmp_path / "day.csv", sheet, *options).json
    assert (verdict["routes"], verdict["vehicles"]) == ([[0, 1, 2], [0, 3]], [1, 0])
    assert "1500.5" in verdict["violations"][0]


def test_only_a_start_passes_over_what_is_gone(planned, tmp_path):
    instance = planned().file.instance
    text = (tmp_path / "day.stops.csv").read_text()
    sheet = write(tmp_path, "old.csv", text.replace("B 2", "Z9").replace("cool van", "bike"))
    with pytest.raises(InputError, match=r"row 3, column D \('id'\): 'Z9' is not the id"):
        read_solution(sheet, instance)
    start = read_solution(sheet, instance, lenient=True)
    assert [(route, route.vehicle, route.unit) for route in start.routes] == [([0, 3], 0, 1)]
    assert ["Z9" in start.notes[0], "bike" in start.notes[1]] == [True, True]


def test_a_plan_names_no_vehicle_that_the_instance_did_not_list(tmp_path):
    stops = {
        "variant": "cvrp",
        "coordinates": [[0, 0], [3, 4]],
        "demand": [0, 2],
        "ids": ["a", "b"],
    }
    for fleet, is_listed in (({"capacity": 5}, False), ({"vehicles": [{"capacity": 5}]}, True)):
        sheet, _, page = PlanFiles(tmp_path, "day").write(check(stops | fleet, [[0, 1]]))
        row = sheet.read_text().splitlines()[1].split(",")
        assert (row[1], row[8], row[10]) == (("0", "2", "1") if is_listed else ("", "2", ""))
        assert ("2 of 5 aboard" in page.read_text(encoding="utf-8")) == is_listed
