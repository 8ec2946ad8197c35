"""A spec's attributes as planners have them: clock times, blanks, units and no ranges."""

import pytest

from masksynth import check, solve
from masksynth.errors import InputError
from masksynth.specs import Spec, load_spec
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.sheet_files import read_sheets

CHECKER = """\
def check(instance, routes):
    due = instance["due"]
    return ["late" for r in routes for a, b in zip(r[1:], r[2:]) if due[a] > due[b]]
"""
ORDERS = "id,x,y,demand,due\nhub,0,0,,\na,1,0,1,12:00\nb,2,0,1,\nc,3,0,1,9:30 AM\n"
FLEET = "capacity\n5\n"


@pytest.fixture
def spec(tmp_path):
    def spec(*attributes):
        write(tmp_path, "due.py", CHECKER)
        lines = "".join(f"  {line}\n" for line in attributes)
        return write(tmp_path, "due.yaml", f"base: cvrp\nchecker: due.py\nattributes:\n{lines}")

    return spec


@pytest.mark.parametrize("default", ["08:00", "8:00", "480"])
def test_clock_times_are_minutes_and_a_default_fills_blanks(tmp_path, spec, default):
    path = spec(f"due: {{per: customer, default: {default}}}")
    assert read_sheets(tmp_path, ORDERS, FLEET, path).instance["due"] == [0, 720, 480, 570]


def test_a_blank_without_a_default_and_doubtful_times_are_refused(tmp_path, spec):
    with pytest.raises(InputError, match=r"row 4, column E .*give due a default:"):
        read_sheets(tmp_path, ORDERS, FLEET, spec("due: {per: customer}"))
    path = spec("due: {per: customer, default: 0}")
    with pytest.raises(InputError, match="'9' could be hours or minutes"):
        read_sheets(tmp_path, ORDERS.replace("9:30 AM", "9"), FLEET, path)
    with pytest.raises(InputError, match="may be on the next day"):
        night = "capacity,start,end\n5,22:00,34:00\n"
        read_sheets(tmp_path, ORDERS, night, path, speed=30)
    with pytest.raises(InputError, match="did you mean 'urgent'"):
        path = spec("urgent: {per: customer, values: [true, false], default: no}")
        read_sheets(tmp_path, "x,y,demand,urgnet\n0,0,,\n1,1,1,yes", FLEET, path)


def test_defaults_fill_missing_columns_and_keys_of_every_kind(tmp_path, spec):
    path = spec(
        "due: {per: customer, default: 7}",
        "goods: {per: customer, values: [Dry, Wet], default: dry}",
        "lift: {per: vehicle, values: [true, false], default: false}",
        "most: {per: instance, default: 2.5}",
        "toll: {per: pair, default: 1}",
    )
    data = {"coordinates": [[0, 0], [1, 1]], "demand": [0, 1], "vehicles": [{"capacity": 5}]}
    for file in (
        read_sheets(tmp_path, "x,y,demand\n0,0,\n1,1,1", FLEET, path),
        check(data | {"due": [None, None]}, [[0, 1]], path).file,
    ):
        values = [file.instance[key] for key in ("due", "goods", "most", "toll")]
        assert values == [[0, 7], [None, "Dry"], 2.5, [[0, 1], [1, 0]]]
        assert file.instance["vehicles"][0]["lift"] is False
    assert Spec.from_data(load_spec(path).to_data()).problem == load_spec(path).problem


def test_attributes_are_converted_to_the_unit_of_the_spec(tmp_path, spec):
    orders = "x,y,demand,due (t),most (kg)\n0,0,,,900\n1,1,1,0.5,\n"
    path = spec("due: {per: customer, unit: kg}", "most: {per: instance, unit: kg}")
    instance = read_sheets(tmp_path, orders, FLEET, path).instance
    assert (instance["due"], instance["most"]) == ([0, 500], 900)
    with pytest.raises(InputError, match=r"in kg, but .* is in tonnes"):
        read_sheets(tmp_path, orders, FLEET, spec("due: {per: customer}", "most: {per: instance}"))


def test_only_commands_that_draw_need_a_range(tmp_path, spec):
    path = spec("due: {per: customer, default: 10:00}")
    orders, fleet = write(tmp_path, "o.csv", ORDERS), write(tmp_path, "f.csv", FLEET)
    result = solve(orders, path, vehicles=fleet, iterations=300, threads=1)
    assert result.routes == [[0, 3, 2, 1]]
    refused = masksynth("run", path, "--out", tmp_path / "run")
    assert (refused.status, "attributes.due: give a range" in refused.stderr) == (2, True)


def test_a_default_is_no_part_of_the_fingerprint(spec):
    plain = load_spec(spec("due: {per: customer, integers: [08:00, 12:00]}"))
    filled = load_spec(spec("due: {per: customer, integers: [480, 720], default: 600}"))
    assert plain.fingerprint == filled.fingerprint
    stored = plain.to_data()
    for key in ("default", "drawable", "values"):  # a stored spec need not have these
        del stored["problem"]["attributes"][0][key]
    assert Spec.from_data(stored).problem == plain.problem
