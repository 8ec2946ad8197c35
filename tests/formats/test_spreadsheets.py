"""Orders, fleets and matrices as spreadsheets save them."""

import csv
import io
import re

import pytest

from masksynth import check
from masksynth.errors import InputError
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.solving.inputs import open_instance
from masksynth.specs import load_spec
from tests.support.instance_files import JSON, write
from tests.support.sheet_files import FLEET, ORDERS, write_cold_spec

MATRIX = "to,C3,YARD,gone,007,B 2\nYARD,9,0,1,3,4.5\n007,8,3.5,1,,7\nB 2,6,4,1,7,-\nC3,0,9,1,8,6\n"


@pytest.fixture
def read(tmp_path):
    def read(orders=ORDERS, fleet=FLEET, spec=None, speed=30, **matrices):
        paths = {key: write(tmp_path, f"{key}.csv", text) for key, text in matrices.items()}
        companions = Companions(fleet and write(tmp_path, "fleet.csv", fleet), speed, **paths)
        spec = load_spec(write_cold_spec(tmp_path) if spec == "cold" else spec) if spec else None
        return open_instance(write(tmp_path, "orders.csv", orders), spec, None, companions)

    return read


def resaved(text, delimiter=",", cell=str, **options):
    out = io.StringIO()
    rows = ([cell(each) for each in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def twelve_hours(found):
    hours = int(found[1])
    return f"{(hours - 1) % 12 + 1}:{found[2]}\u202f{'PM' if hours >= 12 else 'AM'}"


def test_names_clocks_and_degrees_become_numbers(read):
    file = read(spec="cold")
    instance = file.instance
    assert instance["ids"] == ["YARD", "007", "B 2", "C3"]
    assert instance["demand"] == [0, 1200, 300.5, 450]
    assert instance["time_windows"] == [[360, 1080], [480, 570], [0, 1080], [780, 960]]
    assert instance["service_time"] == [0, 15, 10, 20]
    assert instance["goods"] == [None, "chilled", "dry", "dry"]
    assert instance["distance_matrix"][0][1] == pytest.approx(2.620, abs=1e-3)
    assert instance["duration_matrix"][0][1] == pytest.approx(5.240, abs=1e-3)
    keys = ("name", "count", "capacity", "fixed_cost", "distance_cost", "working_hours", "fridge")
    assert [[kind[key] for key in keys] for kind in instance["vehicles"]] == [
        ["van", 2, 1000, 40, 0.5, [420, 1020], False],
        ["cool van", 1, 1500, 55, 0.75, [360, 1080], True],
    ]
    assert "not the road" in file.notes[0]
    assert file.notes[1].endswith("carried to the stop sheet: 'note'")


SAVED = {
    "mark and CRLF": lambda text: "\ufeff" + resaved(text),
    "decimal commas": lambda text: resaved(text, ";", lambda cell: cell.replace(".", ",")),
    "quoted decimal commas": lambda text: resaved(text, ",", lambda cell: cell.replace(".", ",")),
    "dotted thousands": lambda text: re.sub(
        r";1(\d00)", r";1.\1", resaved(text, ";", lambda cell: cell.replace(".", ","))
    ),
    "thousands": lambda text: re.sub(r",1(\d00)", r',"1,\1"', text),
    "tabs": lambda text: resaved(text, "\t"),
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "sep line": lambda text: "sep=;\n" + resaved(text, ";"),
    "title": lambda text: 'Name: "Monday" run,,\nType,,\n,,\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "padded": lambda text: resaved(text, cell=lambda cell: f" {cell}\xa0"),
    "titles": lambda text: (
        text.replace("lat,lon", "Latitude,Longitude")
        .replace("service", "Service time (min)")
        .replace("fixed_cost", "Fixed Cost [£]")
        .replace("id,", "ID,")
    ),
    "twelve hours": lambda text: re.sub(r"(\d\d):(\d\d)", twelve_hours, text),
    "seconds": lambda text: re.sub(r"(\d\d:\d\d)", r"\1:00", text).replace(",15,", ",0:15,"),
    "flags": lambda text: text.replace(",yes", ",TRUE").replace(",no\n", ",0\n"),
    "ornaments": lambda text: text.replace(",40,", ",£40.00,").replace("-2.5900", "2.59° W"),
    "exponents": lambda text: text.replace("51.4500", "5.145E+01").replace("1200", "1.2E+03"),
    "header case": lambda text: re.sub("^.*", lambda header: header[0].swapcase(), text),
    "formula ids": lambda text: text.replace("007", '="007"'),
}


@pytest.mark.parametrize("form", SAVED)
def test_however_the_sheets_are_saved_the_instance_is_the_same(read, form):
    def instance(save):
        return read(save(ORDERS), save(FLEET), "cold", duration_matrix=save(MATRIX)).instance

    assert instance(SAVED[form]) == instance(str)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("C3,", "007,", r"row 5, column A \('id'\): '007' is a duplicate of row 3"),
        ("C3,", ",", "row 5, column A .*blank"),
        ("51.4300", "514.300", r"row 4, column C \('lat'\): '514.300' is out of range"),
        ("51.4300", "", "row 4, column C .*blank"),
        ("51.4300,-2.5500", "0,0", "row 4, column C .*geocoder"),
        (",450", ",#N/A", "row 5, column E .*not a number"),
        (",450", ",-450", "row 5, column E .*cvrpb"),
        ("13:00", "13", "row 5, column F .*hours or minutes"),
        ("13:00", "0.5417", "row 5, column F .*hours or minutes"),
        ("13:00", "13:75", "row 5, column F .*not a time"),
        ("13:00", "01/02/2025", "row 5, column F .*has a date but no time"),
        ("13:00", "13:00-16:00", "row 5, column F .*a column each"),
        ("16:00", "4:00", "row 5, column G .*is before '13:00'"),
        ("service", "service (kg)", "row 3, column H .*in minutes"),
        ("20,dry", "20,frozen", "row 5, column I .*'frozen'; give one of"),
        ("-2.5900,,", "-2.5900,7,", "row 2, column E .*is a depot"),
        ('"Gate 2, ring"', "Gate 2, ring", "row 3, column K: there are more cells"),
        ('ring"', "ring", "row 3: a quoted cell does not end"),
        ("note", "Latitude", "columns C and J both give lat"),
        ("goods", "good", "did you mean 'goods'"),
        ("goods", "wares", "no column 'goods'.*--column goods=HEADER"),
        ("lon,", "lom,", "no column 'lon'"),
        ("van,2", "van,2.5", r"fleet.csv: row 2, column B .*whole number"),
        ("1500", "", "fleet.csv: row 3, column C .*blank"),
        (",yes", ",maybe", "fleet.csv: row 3, column H .*yes or no"),
        ("cool van", "van", "fleet.csv: row 3, column A .*duplicate"),
        ("07:00,17:00", "7,17", "fleet.csv: row 2, column F .*hours or minutes"),
        ("07:00,17:00", "19:00,22:00", "row 2, column F .*after its depot closes, at 18:00"),
        ("capacity", "capacty", "fleet.csv: row 1 has no column 'capacity'"),
        ("007,8,3.5,1,,7\n", "", "matrix.csv: there is no row for the id '007'"),
        ("gone,007", "gone,7", "no column for the id '007'; format the ids as text"),
        ("gone", "C3", "matrix.csv: row 1, column D .*'C3' is a duplicate"),
        ("3.5", "far", r"matrix.csv: row 3, column C \('YARD'\): 'far' is not a number"),
        ("3.5,1,,7", "3.5", "matrix.csv: row 3, column D .*cut off"),
        ("3.5", "-1", "matrix.csv: row 3, column C .*negative"),
    ],
)
def test_a_fault_is_named_by_its_row_and_column(read, old, new, message):
    sheets = [ORDERS, FLEET, MATRIX]
    faulty = next(place for place, text in enumerate(sheets) if old in text)
    sheets[faulty] = sheets[faulty].replace(old, new)
    with pytest.raises(InputError, match=message):
        read(*sheets[:2], "cold", distance_matrix=sheets[2])


def test_a_number_that_could_be_read_in_two_ways_is_refused(read):
    with pytest.raises(InputError, match=r"row 2, column B .*as 1200 or as 1\.2000"):
        read(fleet="name;capacity\nvan;1.200\n")


def test_matrices_go_by_id_and_from_row_to_column(read):
    file = read(speed=None, distance_matrix=MATRIX, duration_matrix=MATRIX.replace("4.5", "1:05"))
    expected = [[0, 3, 4.5, 9], [3.5, 0, 7, 8], [4, 7, 0, 6], [9, 8, 6, 0]]
    assert file.instance["distance_matrix"] == expected
    assert file.instance["duration_matrix"][0] == [0, 3, 65, 9]
    assert file.problem.asymmetric
    assert not any("great circle" in note for note in file.notes)


@pytest.mark.parametrize(
    ("orders", "fleet", "rules"),
    [
        ("x,y\n0,0\n1,1", None, "one_route no_depot"),
        ("x,y,close\n0,0,\n1,1,50", None, "one_route time_windows"),
        ("x,y,demand,capacity\n0,0,,9\n1,1,2,", None, "fleet capacity"),
        ("x,y,demand\n0,0,\n1,1,-2", "capacity\n5", "fleet backhauls"),
        ("x,y\n0,0\n1,1", "name,shift_limit\nvan,8:00", "fleet capacity time_windows"),
        ("type,x,y\ndepot,0,0\n,1,1\nDepot,2,2", "count\n5", "fleet multi_depot capacity"),
        ("id,x,y,pickup_id\nd,0,0\na,1,1,b\nb,2,2", "count\n5", "fleet pairs paired_load"),
    ],
)
def test_the_variant_follows_from_the_columns(read, orders, fleet, rules):
    assert read(orders, fleet, speed=None).problem.names == ("visits", *rules.split())


def test_a_spec_does_not_drop_the_windows_of_a_sheet(read):
    assert read(spec="cvrp").instance["time_windows"][1] == [480, 570]


def test_the_other_columns(read):
    orders = "id,type,x,y,demand,penalty,release_time,pickup_id,floor\n"
    orders += "a b,,1,1,3,9.5,,c,1\nN,depot,0,0\nc,,2,2,,2,9:00\nS,depot,3,3\n"
    orders += "d,,4,4,2\ne,,5,5,,,,d\n"
    fleet = "name,count,capacity,depot,may_serve,max_trips,loading_time,plate\n"
    file = read(orders, fleet + "off,0,5\nvan,,5,S,a b; c d,2,20 min,X1\n")
    instance, (van,) = file.instance, file.instance["vehicles"]
    assert instance["ids"] == ["N", "S", "a b", "c", "d", "e"]
    assert (instance["pairs"], instance["demand"]) == ([[3, 2], [4, 5]], [0, 0, 3, -3, -2, 2])
    assert instance["penalty"] == [None, None, 9.5, 2, None, None]
    assert instance["release_time"] == [0, 0, 0, 540, 0, 0]
    assert [van[key] for key in ("depot", "may_serve", "max_trips")] == [1, [2, 3, 4], 2]
    assert van["loading_time"] == 20
    notes = " ".join(file.notes)
    assert all(w in notes for w in ("renumbered", "'floor'", "'plate'"))


def test_a_blank_window_is_any_time_and_midnight_ends_the_day(tmp_path):
    orders = write(tmp_path, "o.csv", "x,y,open,close\n0,0,,\n900,0,,\n1,0,22:00,12:00 AM\n")
    result = check(orders, [[0, 2, 1]], speed=10)
    assert result.feasible
    assert result.file.instance["time_windows"][2] == [1320, 1440]


def test_what_is_missing_or_out_of_place_is_named(read, tmp_path):
    with pytest.raises(InputError, match="pass --speed"):
        read(speed=None)
    with pytest.raises(InputError, match="pass --vehicles"):
        read(fleet=None)
    with pytest.raises(InputError, match="above 0"):
        read(speed=0)
    with pytest.raises(InputError, match="limit of 5,100 rows"):
        read("x,y\n" + "1,1\n" * 5101)
    with pytest.raises(InputError, match="--speed goes with a sheet"):
        check(write(tmp_path, "day.json", JSON), [[0, 1, 2]], speed=30)
    with pytest.raises(InputError, match="CSV UTF-8"):
        check(tmp_path / "orders.numbers", [[0, 1]])


@pytest.mark.parametrize("name", ["Total", "GRAND TOTAL:", "Sum"])
def test_a_row_of_totals_is_no_vehicle(read, name):
    with pytest.raises(InputError, match=r"row 4, column A.*row of totals"):
        read(fleet=f"{FLEET}{name},3,2500,95,1.25,,,\n")
