"""Which column is which, and the columns that are not read though they hold a rule."""

from functools import partial

import pytest

from masksynth import check
from masksynth.errors import InputError
from tests.support.cli import masksynth
from tests.support.instance_files import JSON, write
from tests.support.sheet_files import FLEET, ORDERS, read_sheets

OWN = "id,x,y,Weight kg,Earliest,Latest\nD,0,0,,07:00,18:00\nA,9,0,900,14:00,15:00\nB,0,9,900,,\n"
NAMED = {"demand": "Weight kg", "open": "Earliest", "close": "latest"}
VANS = "name,count,capacity\nvan,3,1000\n"


@pytest.fixture
def read(tmp_path):
    return partial(read_sheets, tmp_path, speed=60)


def with_column(sheet, title, cell):
    header, *rows = sheet.splitlines()
    return "\n".join([f"{header},{title}", *(f"{row},{cell}" for row in rows)])


def test_own_headers_are_refused_all_at_once_until_named_or_carried(tmp_path):
    orders, plan = write(tmp_path, "o.csv", OWN), write(tmp_path, "plan.json", "[[0, 1, 2]]")
    run = ["check", orders, plan, "--vehicles", write(tmp_path, "f.csv", VANS), "--speed", 60]
    refused = masksynth(*run)
    assert refused.status == 2
    for mend in ("--column demand='Weight kg'", "--column open='Earliest'", "--carry 'Latest'"):
        assert mend in refused.stderr
    named = masksynth(*run, *(f"--column={name}={header}" for name, header in NAMED.items()))
    assert (named.status, "1800" in named.stdout) == (1, True)
    assert masksynth(*run, *(f"--carry={header}" for header in NAMED.values())).status == 0
    assert "twice" in masksynth(*run, "--column=open=Earliest", "--column=open=Latest").stderr
    assert "NAME=HEADER" in masksynth(*run, "--column=open").stderr


def test_columns_are_named_in_either_sheet_and_in_any_language(read):
    orders = "Tag;Ost;Nord;Gewicht (t);demand\nD;0;0;;\nA;3;4;0,9;high\n"
    names = {"id": "Tag", "x": "Ost", "y": "Nord", "Demand": "Gewicht", "capacity": "Last kg"}
    file = read(orders, "Last kg\n1000\n", columns=names)
    assert (file.instance["demand"], file.instance["vehicles"][0]["capacity"]) == ([0, 900], 1000)
    assert file.sheet.columns == {"demand": ["", "high"]}


def test_a_carried_column_is_not_read_even_under_one_of_our_names(read):
    file = read(ORDERS.replace(",15,", ",gold,"), FLEET, carry=["Service"])
    assert file.instance["service_time"] == [0, 0, 0, 0]
    assert file.sheet.columns["service"] == ["", "gold", "10", "20"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"demnad": "note"}}, "no column of ours; did you mean 'demand'"),
        ({"columns": {"demand": "notte"}}, "is titled 'notte'; did you mean 'note'"),
        ({"columns": {"shift_limit": "note"}}, "no column of .*vehicles.csv is titled"),
        ({"carry": ["ETA"]}, "--carry: no column"),
        ({"carry": "note"}, "give a list"),
        ({"carry": ["note"], "columns": {"penalty": "note"}}, "in both"),
    ],
)
def test_an_option_that_names_nothing_is_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(ORDERS, FLEET, **options)


def test_the_options_go_only_with_a_sheet(tmp_path):
    with pytest.raises(InputError, match="--carry goes with a sheet"):
        check(write(tmp_path, "day.json", JSON), [[0, 1, 2]], carry=["note"])


@pytest.mark.parametrize(
    ("title", "cell", "name"),
    [
        ("clsoe", "90", "close"),
        ("Opne", "09:00", "open"),
        ("servce", "5", "service"),
        ("relase_tme", "60", "release_time"),
        ("penalyt", "50", "penalty"),
        ("Ready time", "90", "open"),
        ("tw_end", "90", "close"),
        ("Unloading time", "10", "service"),
        ("Zeit", "2026-05-04T08:00:00", "NAME"),
        ("Slot", "9am-11am", "NAME"),
        ("Kind", "Pick-up", "type"),
    ],
)
def test_an_unread_rule_of_the_orders_is_refused(read, title, cell, name):
    orders = with_column("id,x,y,demand\nD,0,0,\nA,1,1,2", title, cell)
    with pytest.raises(InputError, match=f"--column {name}='{title}', or --carry"):
        read(orders, VANS)
    assert title in read(orders, VANS, carry=[title]).sheet.columns


@pytest.mark.parametrize(
    ("title", "cell", "name"),
    [
        ("shift_limt", "8:00", "shift_limit"),
        ("may_srve", "A", "may_serve"),
        ("Max km", "200", "distance_limit"),
        ("Cost per km", "0.5", "distance_cost"),
        ("Available from", "08:00", "start"),
    ],
)
def test_an_unread_rule_of_the_fleet_is_refused(read, title, cell, name):
    with pytest.raises(InputError, match=f"vehicles.csv: column '{title}' .*--column {name}="):
        read("id,x,y,demand\nD,0,0,\nA,1,1,2", with_column(VANS, title, cell))


def test_half_of_a_window_and_a_load_that_no_sheet_reads_are_refused(read):
    with pytest.raises(InputError, match="--column close='Bis 2 until'"):
        read("x,y,open,Bis 2 until\n0,0,,\n1,1,08:00,09:00")
    with pytest.raises(InputError, match="--column demand='Pallets'"):
        read("x,y,floor,Pallets\n0,0,,\n1,1,3,2", "name,payload\nvan,1")
    with pytest.raises(InputError, match="--column demand=HEADER, or pass --carry capacity"):
        read("x,y\n0,0\n1,1", VANS)
    assert read("x,y\n0,0\n1,1", VANS, carry=["capacity"]).instance["demand"] == [0, 0]


def test_ordinary_columns_are_carried(read):
    orders, fleet = "id,x,y,demand\nD,0,0,\nA,1,1,2", VANS
    ordinary = {"Notes": "ring at 10:30", "Phone": "0161 496 0000", "Address": "12 High St"}
    ordinary |= {"Postcode": "80331", "Zone": "3", "Service type": "2", "Service days": "Mon"}
    ordinary |= {"Created at": "2026-05-01 10:22", "Due date": "2026-05-04", "Volume": "1.5"}
    for title, cell in (ordinary | {"Order no": "1042", "Demand min": "1"}).items():
        orders = with_column(orders, title, cell)
    for title, cell in {"County": "Kent", "Dept": "North", "Plate": "X1", "Year": "2019"}.items():
        fleet = with_column(fleet, title, cell)
    assert read(orders, fleet).sheet.columns.keys() >= ordinary.keys()
    assert "ETA" in read(with_column(ORDERS, "ETA", "09:00"), FLEET).sheet.columns


def test_a_fleets_titles_may_begin_with_vehicle(read):
    fleet = "vehicle_id,vehicle_capacity,Vehicle Start,vehicleEnd\n11,2000,08:00,16:00\n"
    (kind,) = read(ORDERS, fleet).instance["vehicles"]
    assert (kind["name"], kind["capacity"], kind["working_hours"]) == ("11", 2000, [480, 960])
    (kind,) = read(ORDERS, "vehicle_id,name,capacity\n11,van,2000\n").instance["vehicles"]
    assert kind["name"] == "van"


def test_a_pickup_is_collected_and_an_unknown_type_refused(tmp_path, read):
    orders = "id,type,x,y,demand\nhub,depot,0,0,\na,Delivery,10,0,8\nb,pick-up,20,0,8\n"
    assert read(orders, "capacity\n10").instance["demand"] == [0, 8, -8]
    result = check(tmp_path / "orders.csv", [[0, 1, 2]], vehicles=tmp_path / "vehicles.csv")
    assert (result.feasible, result.objective) == (True, 40)
    with pytest.raises(InputError, match=r"row 4, column B .*'return' is no type.*--carry 'type'"):
        read(orders.replace("pick-up", "return"), "capacity\n10")
    with pytest.raises(InputError, match="its demand is negative"):
        read(orders.replace("10,0,8", "10,0,-8"), "capacity\n10")


def test_a_blank_distance_cost_beside_filled_ones_is_refused(read):
    with pytest.raises(InputError, match=r"row 3, column E .*blank, while other vehicles"):
        read(ORDERS, FLEET.replace("0.75", ""))
    assert len(read(ORDERS, FLEET.replace("1,1500,55,0.75", "0,1500,,")).instance["vehicles"]) == 1


def test_swapped_and_mistitled_degrees_are_refused_with_the_mend(read):
    swapped = "id,longitude,latitude\nhub,10.3,123.9\na,10.31,123.91\n"
    with pytest.raises(InputError, match=r"swapped.*--column lat='longitude' --column lon='lat"):
        read(swapped)
    file = read(swapped, columns={"lat": "longitude", "lon": "latitude"})
    assert file.sheet.lon_lat[0] == [123.9, 10.3]
    with pytest.raises(InputError, match="look like degrees; pass --column lon='x'"):
        read(swapped.replace("longitude,latitude", "y,x"))
