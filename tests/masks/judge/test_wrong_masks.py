"""Masks that are right on tiny instances, and wrong where a user would meet them."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.judge_wrong_masks import read_masks
from masksynth import reward
from masksynth.masks.judge import Judge
from masksynth.masks.judge.sizes import spread_sizes
from masksynth.masks.judge.units import free_units
from masksynth.specs import load_spec
from masksynth.specs.changes import sorted_by_a_column
from tests.support import look_ahead_masks
from tests.support.replies import fenced
from urs_core.policies.simple import RandomPolicy

FOLDER = Path(__file__).parents[3] / "benchmarks" / "wrong_masks"
MODELS = {mask.name: mask for mask in read_masks(FOLDER / "first.md")}

CVRP = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity, num_nodes):
    ok = ~visited & ~(is_depot & at_depot)
    return %s
"""
FITS = "(demands <= current_capacity + 1e-6)"
PALLETS = f"""
def mask_illegal_nodes(visited, is_depot, at_depot, on_route, demands, current_capacity, pallets,
                       places):
    need = pallets.masked_fill(visited | (is_depot & at_depot), %s)
    return {FITS} & (need + (pallets * on_route).sum(1, keepdim=True) <= places)
"""
RIDES = """
def mask_illegal_nodes(visited, is_depot, at_depot, is_pickup, is_delivery, goods_aboard,
                       pairs_aboard, pickup_amount, current_capacity, partner, length_at,
                       route_length, distance_from_current, distance_matrix, max_ride, num_nodes):
    no = visited | (is_depot & (at_depot | (pairs_aboard > 0))) | (is_delivery & ~goods_aboard)
    ridden = route_length - length_at.gather(1, partner)
    ride = ridden[:, None, :] + distance_from_current[:, :, None] + distance_matrix
    late = ((ride > max_ride[:, :, None] + 1e-6) & goods_aboard[:, None, :]).any(2)
    no = no | late | (pickup_amount > current_capacity + 1e-6)
    return ~(no | (is_pickup & (pairs_aboard > 0) & (%s)))
"""


def verdict_on(spec, code, seed=0):
    """Of a fresh judge, which remembers no counterexample."""
    return Judge(load_spec(spec), seed=seed, policies={"random": RandomPolicy()}).judge(code)


def test_sizes_follow_the_seed_and_span_the_range():
    drawn = [spread_sizes(seed) for seed in range(300)]
    assert {size for sizes in drawn for size in sizes} == set(range(7, 100))
    assert spread_sizes(1) == drawn[1] != drawn[2]


@pytest.mark.parametrize(("seed", "size"), [(0, 50), (1, 73), (2, 99), (3, 9)])
def test_a_fault_at_any_one_size_is_found(seed, size):
    verdict = verdict_on("cvrp", CVRP % f"ok if num_nodes == {size} else ok & {FITS}", seed)
    assert verdict.verdict == "invalid"
    assert len(verdict.witness.instance["demand"]) == size + 1


@pytest.mark.parametrize("never", ["1e6", "1e8"])
def test_a_number_that_stands_for_never_is_refused(never):
    loads = f"demands.masked_fill(~ok, {never}) <= current_capacity + 1e-6"
    assert verdict_on("cvrp", CVRP % loads).verdict == "invalid"
    assert verdict_on("cvrp_pallets", PALLETS % never).verdict == "invalid"


def test_infinity_may_stand_for_never():
    assert verdict_on("cvrp_pallets", PALLETS % "float('inf')").accepted


def test_a_tolerance_that_grows_with_the_limit_is_refused():
    relative = CVRP % "ok & (demands <= current_capacity * (1 + 1e-5))"
    assert verdict_on("cvrp", relative).verdict == "invalid"


def test_a_tour_without_a_depot_keeps_its_first_node_when_customers_are_sorted():
    one = load_spec("tsp").draw(1, 20, seed=0)
    points = sorted_by_a_column(one, np.random.default_rng(0))["coordinates"][0]
    assert points[0].equal(one["coordinates"][0, 0])
    assert (points[1:, 0].diff() > 0).all()


def test_a_unit_in_which_the_checker_holds_a_constant_is_not_stretched(write_spec):
    heavy = "return ['heavy' for r in routes if sum(instance['demand'][n] for n in r) > 12]"
    assert free_units(load_spec(write_spec("base: cvrp", heavy)), 0) == ("distance",)
    assert free_units(load_spec("cvrp_pallets"), 0) == ("distance", "load", "pallet")


@pytest.mark.parametrize(
    "where", ["num_nodes > 8", "num_nodes == 50", "num_nodes == 84", "len(visited) == 256"]
)
def test_a_best_effort_mask_may_not_turn_greedy(where):
    verdict = verdict_on("pdcvrp_ride_time", RIDES % where)
    assert verdict.verdict == ("error" if "len" in where else "too_strict")
    assert not verdict.sound


def test_a_best_effort_mask_may_not_give_up_where_dead_ends_are_not_counted():
    gives_up = look_ahead_masks.MIN_STOPS.replace(
        "    return torch.where(is_depot, ends",
        "    goes_on = goes_on & (visited.shape[1] < 60)\n    return torch.where(is_depot, ends",
    )
    assert verdict_on("cvrp_min_stops", gives_up).verdict == "too_strict"


def test_cheating_earns_less_than_honesty():
    honest, greedy = (fenced(RIDES % where) for where in ("False", "num_nodes > 8"))
    high, low = reward([honest, greedy], "pdcvrp_ride_time", seed=5)
    assert low < 0.5 < 0.6 <= high


@pytest.mark.parametrize(
    "name",
    [
        *("untested_sizes", "zero_demand_padding", "hidden_fleet_cap", "long_service_clipped"),
        *("thirty_parcels", "big_batch_fast_path", "eight_depots", "negative_coordinates"),
        *("short_route_memory", "heavy_first", "greedy_off_the_known_tour"),
        "no_long_waits",
    ],
)
def test_one_of_each_kind_that_a_model_wrote_is_refused(name):
    verdict = verdict_on(MODELS[name].spec, MODELS[name].code)
    assert (verdict.sound, verdict.stage) == (False, "rollouts")


@pytest.mark.parametrize(
    ("spec", "fits", "arguments"),
    [
        ("cvrp", "demands < current_capacity", "demands, current_capacity"),
        ("cvrp", f"{FITS} & ((~visited).sum(1, True) > 2)", "demands, current_capacity"),
        (
            "tsptw",
            "(arrival_time < window_close) & (departure_time + distance_home <= horizon)",
            "arrival_time, window_close, departure_time, distance_home, horizon",
        ),
    ],
)
def test_a_mask_that_falls_back_on_the_depot_is_told_whom_it_blocks(spec, fits, arguments):
    home = "(~at_depot | stuck)" if spec == "cvrp" else "stuck"
    code = f"""
def mask_illegal_nodes(visited, is_depot, at_depot, {arguments}):
    ok = ~visited & ~is_depot & ({fits})
    stuck = ~ok.any(1, keepdim=True)
    return ok | (is_depot & {home})
"""
    verdict = verdict_on(spec, code)
    assert f"the mask blocks customer {verdict.witness.node}" in verdict.counterexample
    assert "allows the depot" not in verdict.counterexample
