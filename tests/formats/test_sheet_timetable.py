"""Second windows, places, rests and the cost of time, as columns."""

from functools import partial

import pytest

from masksynth.errors import InputError
from tests.support.instance_files import write
from tests.support.sheet_files import read_sheets, write_cold_spec

VAN = "name,count\nvan,2\n"
ORDERS = "id,type,x,y,demand,close\nD,depot,0,0,,18:00\na,,3,4,1,\nhome,place,9,0,,\n"


@pytest.fixture
def read(tmp_path):
    return partial(read_sheets, tmp_path, speed=60)


def two_windows(row, depot="06:00,20:00,,"):
    return f"id,x,y,open,close,open2,close2\nD,0,0,{depot}\na,1,1,{row}\nb,2,2\n"


@pytest.mark.parametrize(
    ("row", "depot", "window", "closed"),
    [
        ("09:00,12:00,14:00,17:00", "06:00,20:00", [540, 1020], [[720, 840]]),
        (",12:00,14:00,", "06:00,20:00", [0, 1200], [[720, 840]]),
        (",,14:00,17:00", "06:00,20:00", [840, 1020], []),
        ("09:00,12:00,12:00,17:00", "06:00,20:00", [540, 1020], []),
        ("14:00,17:00,09:00,12:00", "06:00,20:00", [540, 1020], [[720, 840]]),
        ("22:00,23:00,02:00,04:00", "20:00,06:00", [1320, 1680], [[1380, 1560]]),
        ("02:00,04:00,22:00,00:00", "20:00,06:00", [1320, 1680], [[1440, 1560]]),
        ("21:00,22:00,23:00,01:00", "20:00,06:00", [1260, 1500], [[1320, 1380]]),
        (",2026-05-04 23:00,2026-05-05 02:00,", "20:00,06:00", [0, 1800], [[1380, 1560]]),
    ],
)
def test_a_second_window(read, row, depot, window, closed):
    instance = read(two_windows(row, depot), VAN).instance
    assert instance["time_windows"][1] == window
    assert instance.get("closed_between", [[], [], []]) == [[], closed, []]


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        (two_windows("09:00,,14:00,17:00"), "row 3, column E .*when the first ends"),
        (two_windows("09:00,12:00,,17:00"), "row 3, column F .*when the second window begins"),
        (two_windows("09:00,12:00,11:00,17:00"), "row 3, column F .*before the first window ends"),
        (two_windows("09:00,12:00,1:00,5:00"), "row 3, column F .*2 PM as 14:00"),
        (two_windows("09:00,12:00,17:00,14:00"), "row 3, column G .*is before '17:00'"),
        (two_windows("09:00,12:00,14,17"), "row 3, column F .*hours or minutes"),
        (two_windows("", "06:00,12:00,13:00,20:00"), "row 2, column F .*depot, which has no"),
        (two_windows("9:00,12:00,14:00,17:00").replace("open2", "opne2"), "did you mean 'open2'"),
        (two_windows("9:00,12:00,14:00,17:00").replace("open2", "Lunch"), "two windows"),
        (ORDERS.replace("9,0,,", "9,0,2,"), "row 4, column E .*place, which has no demand"),
        (ORDERS.replace("9,0,,", "9,0,,12:00"), "row 4, column F .*place, which has no window"),
        (ORDERS.replace("a,,", "a,place,"), "every row is a depot or a place"),
    ],
)
def test_a_fault_of_the_orders_is_named(read, orders, message):
    with pytest.raises(InputError, match=message):
        read(orders, "capacity\n9" if "demand" in orders else VAN)


def test_places_come_last_and_need_nothing_but_a_position(read, tmp_path):
    orders = "id,type,demand,close,penalty,goods\nhome,Place\nD,,,18:00\na,,1,,5,dry\n"
    fleet = "name,capacity,start_place,end_place,fridge\nvan,9,home,D,no\n"
    matrix = "km,a,home,D\na,0,1,2\nhome,3,0,4\nD,5,6,0\n"
    instance = read(orders, fleet, write_cold_spec(tmp_path), distance_matrix=matrix).instance
    assert (instance["ids"], instance["places"]) == (["D", "a", "home"], [2])
    assert instance["distance_matrix"][2] == [4, 3, 0]
    assert (instance["demand"][2], instance["penalty"][2]) == (0, None)
    assert instance["time_windows"][2] == [0, 1080]
    assert instance["vehicles"][0]["start_place"] == 2


def test_a_place_is_in_no_pair(read):
    orders = "id,type,x,y,demand,pickup_id\nD,depot,0,0\nh,place,5,5\na,,1,1,2\nb,,2,2,,a\n"
    assert read(orders, "capacity\n9").instance["pairs"] == [[1, 2]]


@pytest.mark.parametrize(
    ("title", "cell", "key", "value"),
    [
        ("time_cost", "0.5", "time_cost", 0.5),
        ("Time cost (£/h)", "30", "time_cost", 0.5),
        ("time_cost_per_hour", "30", "time_cost", 0.5),
        ("Time cost EUR/hr", "30", "time_cost", 0.5),
        ("time_cost (hourly)", "30", "time_cost", 0.5),
        ("Overtime after (h),Overtime cost per hour", "8,15", "overtime_cost", 0.25),
        ("overtime_after_hours,overtime_cost", "8,1", "overtime_after", 480),
        ("max_driving,break_duration", "4:30,45 min", "max_driving", 270),
        ("max_driving_min,Break duration (s)", "10,600", "break_duration", 10),
        ("Vehicle end place", "home", "end_place", 2),
    ],
)
def test_the_fleets_columns(read, title, cell, key, value):
    assert read(ORDERS, f"capacity,{title}\n9,{cell}\n").instance["vehicles"][0][key] == value


@pytest.mark.parametrize(
    ("title", "cell", "message"),
    [
        ("max_driving", "270", "column B .*needs break_duration"),
        ("break_duration", "45", "column B .*needs max_driving"),
        ("overtime_cost", "1", "column B .*needs overtime_after"),
        ("max_driving,break_duration", "0,45", "column B .*above 0"),
        ("max_driving,break_duration", "4.5,45", "column B .*hours or minutes"),
        ("time_cost (€/Std)", "30", "column B .*per minute or per hour"),
        ("time_cost per km", "30", "column B .*per minute or per hour"),
        ("start_place", "a", "column B .*'a' is an order"),
        ("end_place", "homee", "column B .*did you mean 'home'"),
        ("max_drivng", "270", "did you mean 'max_driving'"),
        ("Cost per hour", "30", "--column time_cost='Cost per hour'"),
        ("Break", "0:45", "--column break_duration='Break'"),
        ("Starts from", "home", "--column start_place='Starts from'"),
    ],
)
def test_a_fault_of_the_fleet_is_named(read, title, cell, message):
    with pytest.raises(InputError, match=message):
        read(ORDERS, f"capacity,{title}\n9,{cell}\n")


def test_other_headers_are_named_with_column(read):
    names = {"open2": "PM from", "close2": "PM to", "time_cost": "Hourly pay", "end_place": "To"}
    orders = two_windows("9:00,12:00,14:00,17:00").replace("open2,close2", "PM from,PM to")
    instance = read(orders, "Hourly pay,To\n30,D\n", columns=names).instance
    assert instance["closed_between"][1] == [[720, 840]]
    assert instance["vehicles"][0]["time_cost"] == 0.5


def test_the_fleets_columns_need_travel_times(read):
    with pytest.raises(InputError, match="pass --speed"):
        read("lat,lon\n51.1,1\n51.2,1\n", "name,time_cost\nvan,1\n", speed=None)


def test_a_day_without_an_end_has_room_for_rests(read):
    instance = read("x,y\n0,0\n100,0\n", "max_driving,break_duration\n20,600\n").instance
    assert instance["time_windows"][0][1] >= 200 + 9 * 600


def test_a_specs_attributes_win_over_these_columns(read, tmp_path):
    write(tmp_path, "own.py", "def check(instance, routes):\n    return []\n")
    spec = "base: cvrp\nchecker: own.py\nattributes:\n  open2: {per: customer}\n"
    spec = write(tmp_path, "own.yaml", spec + "  max_driving: {per: vehicle}\n")
    file = read("x,y,demand,open2\n0,0\n1,1,1,14:00\n", "capacity,max_driving\n9,4\n", spec)
    assert not file.problem.has_windows
    assert (file.instance["open2"][1], file.instance["vehicles"][0]["max_driving"]) == (840, 4)
