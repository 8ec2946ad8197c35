"""Units in titles and corners, dates, and days that last past midnight."""

from functools import partial

import pytest

from masksynth.errors import InputError
from tests.support.sheet_files import read_sheets

LINE = "id\nhub\na\nb\n"
ON_THE_GLOBE = "id,lat,lon\nhub,52,5\na,52.009,5\nb,52.018,5\n"  # a kilometre apart


@pytest.fixture
def read(tmp_path):
    return partial(read_sheets, tmp_path)


def matrix(step, corner=""):
    return f"{corner},hub,a,b\nhub,0,{step},{2 * step}\na,{step},0,{step}\nb,{2 * step},{step},0\n"


@pytest.mark.parametrize(
    ("demand", "capacity", "expected"),
    [
        ("demand (tonnes)", "capacity (kg)", 900),
        ("Demand_t", "Vehicle capacity in kg", 900),
        ("demand [m³]", "capacity (litres per van)", 900),
        ("demand (lbs)", "capacity (KG)", 0.408233133),
        ("demand (boxes)", "capacity (max box)", 0.9),
        ("demand (t)", "capacity", 0.9),
    ],
)
def test_demands_are_brought_to_the_unit_of_the_capacities(read, demand, capacity, expected):
    instance = read(f"x,y,{demand}\n0,0,\n1,1,0.9\n", f"{capacity}\n1000\n").instance
    assert (instance["demand"][1], instance["vehicles"][0]["capacity"]) == (expected, 1000)


@pytest.mark.parametrize(
    ("title", "key", "expected"),
    [
        ("distance_cost (per mile)", "distance_cost", 2 / 1.609344),
        ("distance_cost (€/100 km)", "distance_cost", 0.02),
        ("Distance limit (miles)", "distance_limit", 3.218688),
        ("shift_limit_hours", "shift_limit", 120),
        ("loading_time (s)", "loading_time", 2 / 60),
    ],
)
def test_a_fleets_columns_become_kilometres_and_minutes(read, title, key, expected):
    instance = read("x (m),y (m)\n0,0\n3000,4000\n", f"{title}\n2\n").instance
    assert instance["vehicles"][0][key] == pytest.approx(expected)
    assert instance["distance_matrix"][0][1] == 5


@pytest.mark.parametrize(
    ("orders", "fleet", "message"),
    [
        ("demand (pallets)", "capacity (kg)", "in pallets, but .* is in kg"),
        ("demand (tons)", "capacity (kg)", "in tons, but"),
        ("demand (boxes)", "capacity (cages)", "in boxes, but"),
        ("penalty ($)", "fixed_cost (£)", r"in \$, but .* is in £"),
        ("penalty", "distance_cost (per hour)", "per km or per mile, but its title has hours"),
        ("service (shifts)", "count", "'shifts' is no unit of time"),
        ("close (hours)", "count", "not read in hours"),
    ],
)
def test_a_unit_that_cannot_be_converted_is_refused_by_name(read, orders, fleet, message):
    with pytest.raises(InputError, match=message):
        read(f"x,y,{orders}\n0,0,\n1,1,2\n", f"{fleet}\n5\n")


@pytest.mark.parametrize(
    ("far", "long"),
    [
        (matrix(1000, "distance (m)"), matrix(120, "duration (seconds)")),
        (matrix(1000, "from/to metres"), "Monday's times in sec\n" + matrix(120)),
        (matrix(1 / 1.609344, "distance_miles"), matrix(2 / 60, "hours")),
        (matrix(1), "Roads at 30 km/h over 24 hours\n" + matrix(2, "t")),
        (matrix(1), matrix(2).replace(",2", ",0:02").replace(",4", ",0:04")),
    ],
)
def test_matrices_become_kilometres_and_minutes(read, far, long):
    instance = read(LINE, distance_matrix=far, duration_matrix=long).instance
    assert instance["distance_matrix"][0] == [0, 1, 2]
    assert instance["duration_matrix"][0] == [0, 2, 4]


@pytest.mark.parametrize(
    ("orders", "far", "long", "message"),
    [
        (ON_THE_GLOBE, None, 120, r"0\.5 km/h.*duration_matrix.csv is in seconds"),
        (LINE, 1, 0.025, "2,400 km/h.*duration_matrix.csv is in hours"),
        (LINE, 1000, 2, "30,000 km/h.*distance_matrix.csv is in metres; write"),
        (LINE, 1000, 120, "is in metres and .*duration_matrix.csv is in seconds"),
        (ON_THE_GLOBE, 1300, None, "times those along the great circle.*is in metres"),
        (ON_THE_GLOBE, 0.75, None, "great circle.*is in miles"),
    ],
)
def test_an_unlikely_matrix_is_refused_until_it_states_a_unit(read, orders, far, long, message):
    def matrices(*corners):
        steps = zip(("distance_matrix", "duration_matrix"), (far, long), corners, strict=True)
        return {key: matrix(step, corner) for key, step, corner in steps if step}

    with pytest.raises(InputError, match=message):
        read(orders, **matrices("", "from"))
    instance = read(orders, **matrices("km", "minutes")).instance
    assert instance["distance_matrix" if far else "duration_matrix"][0][1] == (far or long)


def test_a_matrix_of_the_other_kind_is_refused(read):
    with pytest.raises(InputError, match="it says km, but this matrix is to give the time"):
        read(ON_THE_GLOBE, duration_matrix=matrix(1, "km"))


def test_a_matrix_without_ids_is_in_the_order_of_the_rows(read):
    orders = "id,type\n1,\n0,depot\n2,\n"
    for bare in ("0,3,4\n3,0,5\n7,NA,0\n", "Roads\n0;3,0;4\n3;0;5\n7;;0\n"):
        file = read(orders, distance_matrix=bare)
        assert file.instance["distance_matrix"][:2] == [[0, 3, 5], [3, 0, 4]]
        assert "has no ids" in file.notes[0]
    numbered = "0,0,1,2\n0,0,6,7\n1,6,0,8\n2,7,8,0\n"
    assert read(orders, distance_matrix=numbered).instance["distance_matrix"][0] == [0, 6, 7]
    with pytest.raises(InputError, match="2 rows of 2 numbers for the 3 rows"):
        read(LINE, distance_matrix="0,3\n3,0\n")
    with pytest.raises(InputError, match="the rows have no ids"):
        read(LINE, distance_matrix="hub,a,b\n0,3,4\n3,0,5\n4,5,0\n")


def windows(read, *spans, fleet=None):
    rows = "".join(f"{x},0,{span}\n" for x, span in enumerate(spans))
    return read(f"x,y,open,close\n{rows}", fleet, speed=60).instance["time_windows"]


@pytest.mark.parametrize(
    "form", ["2026-05-04T{}:00", "2026-05-04 {}:00.000+02:00", "4 May 2026 {}", "5/4/26 {} AM"]
)
def test_times_that_share_a_date_are_read(read, form):
    early, late = form.format("08:00"), form.format("11:30")
    assert windows(read, "07:00,", f"{early},{late}")[1] == [480, 690]


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ("2026-05-04 09:00,2026-05-05 10:00", "another date"),
        ("2026-05-04T09:00Z,10:00", "in UTC"),
        ("8,17", "seem to be hours"),
        ("46146.375,46146.75", "seem to be seconds, or a spreadsheet's dates"),
        ("23:00,01:00", "is before '23:00'"),
    ],
)
def test_times_that_leave_doubt_are_refused(read, span, message):
    with pytest.raises(InputError, match=message):
        windows(read, ",", span)


@pytest.mark.parametrize(
    ("depot", "fleet"),
    [
        ("20:00,30:00", None),
        ("8 PM,6 AM", None),
        ("20:00,", None),
        (",", "start,end\n20:00,06:00"),
    ],
)
def test_a_window_that_fits_only_the_next_day_is_on_it(read, depot, fleet):
    spans = ["02:00,04:00", "23:00,01:00", ",03:00", "21:00,22:00", "01:00,"]
    *closed, late = windows(read, depot, *spans, fleet=fleet)[1:]
    assert closed == [[1560, 1680], [1380, 1500], [0, 1620], [1260, 1320]]
    assert late[0] == 1500


def test_releases_and_shifts_are_on_the_next_day_too_but_not_in_a_days_work(read):
    orders = "x,y,open,close,release_time\n0,0,20:00,30:00,\n1,0,,,01:00\n"
    instance = read(orders, "start,end\n00:30,05:00", speed=60).instance
    assert instance["release_time"][1] == 1500
    assert instance["vehicles"][0]["working_hours"] == [1470, 1740]
    for depot in ("08:00,18:00", "08:00,", "06:00,24:00"):
        assert windows(read, depot, "02:00,04:00")[1] == [120, 240]
    assert windows(read, "0,100", "-30,90")[1] == [0, 90]
