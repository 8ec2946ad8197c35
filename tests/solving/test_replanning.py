"""Planning again during the day."""

import json
import random

import pytest

import masksynth
from masksynth.errors import InputError
from tests.support import cli
from tests.support.instance_files import write
from tests.support.plan_files import rows
from tests.support.timetable_days import large_day

FLEET = "name,count,capacity,fixed_cost,max_trips\nvan,2,10,50,{trips}\n"
MORNING = """id,lat,lon,demand,open,close,service,release_time
D,52,-1,,07:00,18:00,,
A,52.1,-1,1,08:00,17:00,10,
B,52.1,-1.1,1,09:00,17:00,10,
C,52.2,-1.1,1,10:00,17:00,10,
"""
NEW = "NEW,52,-1.1,1,,,10,\n"
QUICK = {"iterations": 2000, "threads": 1}
TIMES = ("vehicle_number", "id", "arrival", "start", "departure")


class Day:
    """A planner's folder, with the morning's plan in it."""

    def __init__(self, folder, trips=1):
        self.folder, self.sheet = folder, folder / "day.stops.csv"
        self.options = "--vehicles", write(folder, "fleet.csv", FLEET.format(trips=trips))
        self.options += "--speed", 40
        plan = write(folder, "plan.json", "[[0, 1, 2, 3]]")
        cli.masksynth("check", self.orders(MORNING), plan, *self.options, "--out", folder)
        self.morning = self.stops

    def orders(self, text):
        return write(self.folder, "day.csv", text)

    def replan(self, *options, orders=MORNING + NEW, plan="day.stops.csv"):
        given = "--start-from", self.folder / plan, "--out", self.folder, *self.options
        quick = "--iterations", 2000, "--threads", 1, "--json"
        return cli.masksynth("solve", self.orders(orders), *given, *quick, *options)

    def check(self, plan, *options):
        return cli.masksynth("check", self.folder / "day.csv", plan, *self.options, *options)

    @property
    def stops(self):
        return [" ".join(row[key] for key in TIMES) for row in rows(self.folder)]


def test_finished_deliveries_stay_and_a_new_order_leaves_after_now(tmp_path):
    day = Day(tmp_path)
    assert day.replan("--now", "11:00").status == 0
    assert day.stops[:5] == day.morning
    assert day.stops[5:7] == ["2 D 11:00 11:00 11:00", "2 NEW 11:10 11:10 11:20"]
    checked = day.check(day.sheet, "--now", "11:00")
    assert (checked.status, "--now" in checked.stderr) == (0, False)
    assert "NEW leaves at 07:00, not 11:00" in day.check(day.sheet).stderr


def test_a_vehicle_that_is_back_makes_another_trip(tmp_path):
    day = Day(tmp_path, trips=2)
    day.replan("--now", "11:00")
    assert day.stops[:4] == day.morning[:4]
    assert day.stops[4:6] == ["1 D 10:45 11:00 11:00", "1 NEW 11:10 11:10 11:20"]


def test_without_now_a_moved_departure_is_noted(tmp_path):
    day = Day(tmp_path)
    result = day.replan(orders=MORNING + NEW.replace(",\n", ",11:00\n"))
    assert "leaves at 11:00, not 07:43. If the day has begun, give --now" in result.stderr
    assert "--now" not in Day(tmp_path).replan(orders=MORNING.replace("17:00", "10:00")).stderr


def test_check_holds_a_plan_to_the_one_that_was_followed(tmp_path):
    day = Day(tmp_path, trips=2)
    day.orders(MORNING + NEW)

    def said(routes, units, *more):
        data = {"routes": routes, "vehicles": [0] * len(routes), "units": units}
        options = "--start-from", day.sheet, "--now", "8:05", "--json", *more
        return day.check(write(tmp_path, "p.json", json.dumps(data)), *options).json["violations"]

    assert said([[0, 1, 3, 2], [0, 4]], [0, 1]) == []
    assert "must begin in that way" in said([[0, 2, 1, 3], [0, 4]], [0, 1])[0]
    assert "stays with it" in said([[0, 1, 2, 3], [0, 4]], [1, 0])[0]
    assert "C, whose goods are aboard" in said([[0, 1, 2, 0, 3, 4]], [0])[0]
    assert "NEW on a trip that left without it, at 07:43" in said([[0, 1, 2, 3, 4]], [0])[0]
    assert "out of service" in said([[0, 1, 2, 3], [0, 4]], [0, 1], "--out-of-service", "van#2")[0]


@pytest.mark.parametrize("plan", ["day.stops.csv", "day.sol"])
def test_a_vehicle_out_of_service_stays_so_and_its_orders_are_loaded_anew(tmp_path, plan):
    day = Day(tmp_path, trips=2)
    day.replan("--now", "08:30", "--out-of-service", "Van #1", orders=MORNING)
    first = day.stops
    assert first[:2] == day.morning[:2]
    assert [stop[:3] for stop in first[2:]] in (
        ["2 D", f"2 {a}", f"2 {b}", "2 D"] for a, b in ("BC", "CB")
    )
    assert first[2][4:] >= "08:30"
    day.replan("--now", "13:00", plan=plan)
    assert day.stops[:5] == first[:5]
    assert day.stops[6].startswith("2 NEW 13:10")


def test_times_that_the_planner_has_typed_are_the_past(tmp_path):
    day = Day(tmp_path)
    day.sheet.write_text(day.sheet.read_text().replace("08:00,08:10", "09:50,10:00"))
    day.replan("--now", "10:05", orders=MORNING)
    assert day.stops[1:3] == ["1 A 08:00 09:50 10:00", "1 B 10:10 10:10 10:20"]


def test_a_cancelled_order_goes_but_a_served_one_must_keep_its_row(tmp_path):
    day = Day(tmp_path)
    without = {name: MORNING.replace(f"\n{name},", "\nX,") for name in "AC"}
    refused = day.replan("--now", "08:30", orders=without["A"])
    assert (refused.status, day.stops) == (2, day.morning)
    assert "the stop 'A' belongs to what has happened" in refused.stderr
    assert day.replan("--now", "08:30", orders=without["C"]).status == 0
    assert day.stops[:3] == day.morning[:3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--now", "11"], "could be hours or minutes"),
        (["--now", "noon"], "give a time such as 11:00"),
        (["--now", "nan"], "give a time such as 11:00"),
        (["--out-of-service", "van#1"], "needs --now"),
        (["--now", "9:00", "--out-of-service", "van"], "say which, from van#1 to van#2"),
        (["--now", "9:00", "--out-of-service", "van#3"], "say which"),
        (["--now", "9:00", "--out-of-service", "vna#1"], "no such vehicle"),
    ],
)
def test_bad_options_lose_nothing(tmp_path, options, message):
    day = Day(tmp_path)
    result = day.replan(*options)
    assert (result.status, day.stops) == (2, day.morning)
    assert message in " ".join(result.stderr.split())


def test_now_needs_a_plan():
    with pytest.raises(InputError, match="needs --start-from"):
        masksynth.solve(large_day(0, 5), now=600)


def test_the_past_never_changes_over_several_replannings():
    """Each time, ten more orders come in. They are optional at first, and so left out."""
    day = large_day(1, 40)

    def until(count):
        return day | {"penalty": [None] * (count + 1) + [0] * (40 - count) + [None] * 6}

    def begun(result, now):
        data = masksynth.check(until(40), result.routes, now=now, drop=True).to_data()
        days = zip(data["vehicles"], data["units"], data["times"], strict=True)
        return {
            (kind, unit, *stop) for kind, unit, times in days for stop in times if stop[2] < now
        }

    result = masksynth.solve(until(20), **QUICK)
    for count, now in ((30, 560), (40, 640), (40, 800)):
        before = begun(result, now)
        result = masksynth.solve(
            until(count), start_from=result.routes, now=now, drop=True, **QUICK
        )
        assert result.feasible
        assert before
        assert begun(result, now) == before


def test_a_pair_that_is_picked_up_is_delivered_by_the_same_vehicle():
    day = {"variant": "pdcvrp", "coordinates": [[0, 0], [10, 0], [90, 0], [20, 0], [30, 0]]}
    day |= {"pairs": [[1, 2], [3, 4]], "demand": [0, -1, 1, -1, 1]}
    day |= {"vehicles": [{"name": "van", "count": 2, "capacity": 2}]}
    options = {"start_from": [[0, 1, 2]], "now": 5, **QUICK}
    assert masksynth.solve(day, **options).routes == [[0, 1, 3, 4, 2]]
    with pytest.raises(InputError, match="no other vehicle can fetch"):
        masksynth.solve(day, **options | {"now": 15}, out_of_service=["van#1"])


@pytest.mark.parametrize("seed", range(3))
def test_the_minutes_of_a_sheet_make_no_tight_plan_late_or_long(tmp_path, seed):
    """Paid time, windows and the shift limit leave these plans no second to spare."""
    rng = random.Random(seed)
    orders = ["id,lat,lon,demand,open,close,service", "D,52,-1,,06:00,20:00,"]
    for name in range(24):
        opens = rng.randint(7, 15)
        place = f"{52 + rng.uniform(-0.2, 0.2):.4f},{-1 + rng.uniform(-0.3, 0.3):.4f}"
        orders.append(f"{name},{place},1,{opens}:00,{opens + 2}:00,7")
    fleet = f"count,capacity,fixed_cost,max_trips,shift_limit,time_cost\n9,5,90,3,330,{seed % 2}\n"
    day = Day(tmp_path)
    write(tmp_path, "fleet.csv", fleet)
    day.sheet.unlink()
    write(tmp_path, "none.json", "[]")
    assert day.replan(orders="\n".join(orders), plan="none.json").status == 0
    for now in ("08:30", "10:00", "11:45", "14:00"):
        past = [stop for stop in day.stops if stop[-5:] < now]
        assert day.check(day.sheet, "--now", now).status == 0
        assert day.replan("--now", now, orders="\n".join(orders)).status == 0
        assert {stop[:-12] for stop in past} <= {stop[:-12] for stop in day.stops}
        assert {stop for stop in past if " D " not in stop} <= set(day.stops)
