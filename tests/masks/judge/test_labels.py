"""The labels against known answers and against plain brute force."""

from itertools import permutations, product

import pytest

from masksynth.masks.judge.labels import label, label_tiny_draws
from masksynth.specs import load_spec
from tests.support.reference_masks import reference_mask
from urs_core.problem.variants import VARIANT_NAMES
from urs_core.tours.state import State


def labels_of(name, **instance):
    """{prefix: (allowed nodes, forbidden nodes)} for one instance."""
    spec = load_spec(name)
    nodes = len(instance.get("demand") or instance["distance_matrix"])
    instance = {"depots": 1, "distance_matrix": [[0] * nodes] * nodes} | instance
    return by_prefix(label(spec, spec.problem.stack([instance])))


def by_prefix(labels):
    return {
        tuple(prefix.tolist()): (allow.nonzero()[:, 0].tolist(), forbid.nonzero()[:, 0].tolist())
        for group in labels
        for prefix, allow, forbid in zip(group.prefixes, group.allow, group.forbid, strict=True)
    }


def test_demands_that_fill_the_vehicle_exactly_may_share_a_route():
    labels = labels_of("cvrp", demand=[0, 8, 9, 9, 4], capacity=30)
    assert labels[0, 1, 2, 3] == ([0, 4], [1, 2, 3])


@pytest.mark.parametrize(
    ("demand", "feasible"), [([6, -6, 6], False), ([-6, 3, 3], False), ([1, -5], True)]
)
def test_backhauls_follow_the_real_load(demand, feasible):
    labels = labels_of("cvrpb", demand=[0, *demand], capacity=10)
    allowed, _ = labels[tuple(range(len(demand)))]
    assert (len(demand) in allowed) == feasible


@pytest.mark.parametrize(
    ("name", "window", "depot_closes", "feasible"),
    [
        ("cvrptw", [0, 1], 3, True),
        ("cvrptw", [0, 2], 2.5, False),
        ("ocvrptw", [0, 2], 2.5, True),
        ("ocvrptw", [2.5, 3], 3, True),
    ],
)
def test_one_customer_at_distance_1_with_service_1(name, window, depot_closes, feasible):
    labels = labels_of(
        name,
        distance_matrix=[[0, 1], [1, 0]],
        demand=[0, 10],
        capacity=200,
        service_time=[0, 1],
        time_windows=[[0, depot_closes], window],
    )
    assert labels == ({(0,): ([1], [0])} if feasible else {})


def test_the_depot_may_not_come_between_pickup_and_delivery():
    labels = labels_of("pdcvrp", demand=[0, -1, 1], capacity=5, pairs=[[1, 2]])
    assert labels == {(0,): ([1], [0, 2]), (0, 1): ([2], [0, 1])}


@pytest.mark.parametrize(
    ("distance", "expected"),
    [(1, ([0, 1], [])), (1.1, ([0], [1])), (1 + 1e-6, ([0], [])), (1 - 1e-6, ([0], []))],
)
def test_an_exact_tie_counts_and_a_near_tie_counts_neither_way(distance, expected):
    matrix = [[0, distance], [distance, 0]]
    assert labels_of("op", distance_matrix=matrix, prize=[0, 1], distance_limit=2)[0,] == expected


def test_a_depot_that_serves_nobody_is_asked_about_and_other_depots_are_not():
    matrix = [[0, 4, 1], [4, 0, 5], [1, 5, 0]]
    labels = labels_of(
        "mdcvrpl", depots=2, distance_matrix=matrix, demand=[0, 0, 1], capacity=1, distance_limit=2
    )
    assert labels == {(0,): ([2], [0]), (1,): ([], [1, 2])}


def test_a_checker_that_couples_routes_and_reads_their_order(write_spec):
    rule = "[] if len(routes) <= 2 and len(routes[0]) >= len(routes[-1]) else ['no']"
    spec = load_spec(write_spec("base: cvrp", checker=f"return {rule}"))
    one = spec.draw(1, 4, seed=0)
    expected = {}
    for order, breaks in product(permutations([1, 2, 3, 4]), product([(), (0,)], repeat=3)):
        tour = (0, order[0], *(n for b, c in zip(breaks, order[1:], strict=True) for n in (*b, c)))
        routes = [[0, *map(int, part)] for part in "".join(map(str, tour)).split("0")[1:]]
        if not spec.check(one.to_dict(0), routes):
            for end in range(1, len(tour)):
                expected.setdefault(tour[:end], set()).add(tour[end])
    labels = by_prefix(label(spec, one))
    assert {prefix: set(allowed) for prefix, (allowed, _) in labels.items()} == expected
    assert labels[0, 1] == ([2, 3, 4], [0, 1])  # going home now would leave the longer route last


@pytest.mark.parametrize("name", VARIANT_NAMES[:96:7] + VARIANT_NAMES[97::2])
def test_the_labels_agree_with_a_hand_written_mask(name):
    spec = load_spec(name)
    stepper, problem = reference_mask(spec.problem), spec.problem
    labels = label_tiny_draws(spec, seed=3, share=0.1)
    assert labels.moves > 500
    for group in labels:
        names = problem.listed_arguments
        state = State.at_prefixes(problem, group.instances, group.owner, group.prefixes, names)
        options = stepper.reset(state)
        answer = options[state.home if len(options) > 1 else 0 * state.home, range(state.rows)]
        assert not (answer & group.forbid).any()
        assert not (~answer & group.allow).any()
