import pytest
import torch

from masksynth.specs.checking import builtin_check, objective
from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.stepper import as_stepper, moves_along
from urs_core.policies.simple import BrimPolicy, NearestPolicy, RandomPolicy
from urs_core.problem.generate import generate
from urs_core.problem.objective import tour_objective, two_objectives
from urs_core.problem.variants import VARIANT_NAMES, variant
from urs_core.tours.padded import PADDING, to_tours
from urs_core.tours.state import State

OWNER = torch.tensor([0])


def on_a_line(name, places, **fields):
    matrix = [[abs(a - b) for b in places] for a in places]
    problem = variant(name)
    return problem, problem.stack([{"depots": 1, "distance_matrix": matrix} | fields])


def arguments_after(problem, instances, prefix):
    names = problem.arguments.keys() - {"coordinates"}
    state = State.at_prefixes(problem, instances, OWNER, torch.tensor([prefix]), names)
    return {
        k: v if isinstance(v, int) else v[0].tolist() for k, v in state.arguments(names).items()
    }


def replay(problem, instances, owner, tours, mask):
    """Whether the mask allows each whole tour: owner [rows], tours [rows, steps] -> bool [rows]."""
    state, stepper = State(problem, instances, owner, tours[:, 0]), as_stepper(mask)
    rows, options = torch.arange(state.rows), stepper.reset(state)
    passes = torch.ones_like(state.done)
    # The extra column lets a tour that leaves customers out go home.
    stops = torch.nn.functional.pad(tours, (0, 1), value=PADDING)[:, : 1 + state.max_moves]
    for stop, move in zip(stops.T[1:], moves_along(stops.clamp(min=0), state.depots), strict=True):
        allowed = options[0 if move.origins is None else move.origins, rows, move.nodes]
        passes &= torch.where(state.done, stop < state.depots, allowed)
        state.advance(move)
        options = stepper.step(move)
    return passes & state.done & (tours[:, 1 + state.max_moves :] < state.depots).all(1)


@pytest.mark.parametrize("name", VARIANT_NAMES)
def test_rollouts_pass_the_checker_at_the_checkers_cost(name):
    problem = variant(name)
    check, mask = builtin_check(problem), reference_mask(problem)
    for customers, tiny in [(5, True), (12, False)]:
        instances = generate(problem, 3, customers, seed=0, tiny=tiny)
        rollouts = decode(
            RandomPolicy(), problem, instances, mask, starts=2, sample=True, depot_choice="random"
        )
        assert rollouts.complete.all()
        assert replay(problem, instances, rollouts.owner, rollouts.tours, mask).all()
        for row, owner in enumerate(rollouts.owner.tolist()):
            instance, routes = instances.to_dict(owner), rollouts.routes(row)
            assert check(instance, routes) == []
            assert float(rollouts.objective[row]) == pytest.approx(
                objective(problem, instance, routes)
            )


def test_the_state_follows_a_route_and_starts_again_at_the_depot():
    windows = [[1, 50], [0, 50], [9, 50], [0, 50]]
    problem, instances = on_a_line(
        "CVRPBTW",
        [0, 2, 5, 6],
        demand=[0, -6, 3, 1],
        capacity=10,
        time_windows=windows,
        service_time=[0, 1, 1, 1],
    )
    seen = arguments_after(problem, instances, [0, 1, 2])
    assert (seen["current_capacity"], seen["pickup_room"]) == ([1], [4])
    assert (seen["current_time"], seen["arrived_at"]) == ([10], [0, 3, 7, 0])
    assert (seen["route_length"], seen["last_leg"], seen["route_stops"]) == ([5], [3], [2])
    assert (seen["position"], seen["length_at"]) == ([0, 1, 2, 0], [0, 2, 5, 0])
    assert seen["distance_from_current"] == [5, 3, 0, 1]
    assert seen["num_nodes"] == 3

    seen = arguments_after(problem, instances, [0, 1, 2, 0])
    assert (seen["current_capacity"], seen["current_time"], seen["route_length"]) == (
        [10],
        [1],
        [0],
    )
    assert seen["visited"] == [False, True, True, False]
    assert seen["on_route"] == [False] * 4
    assert seen["visited_nodes"] == [0, 1, 2, 0]


def test_directed_costs_and_the_longest_route():
    problem = variant("ATSP")
    instances = problem.stack(
        [{"depots": 0, "distance_matrix": [[9e9, 1, 2], [2, 9e9, 1], [1, 2, 9e9]]}]
    )
    assert tour_objective(problem, instances, OWNER, torch.tensor([[0, 1, 2]])).tolist() == [3]

    problem, instances = on_a_line("CVRP", [0, 1, -0.1], demand=[0, 1, 1], capacity=1)
    both = two_objectives(problem, instances, OWNER, to_tours([[[0, 1], [0, 2]]]))
    assert both[0].tolist() == pytest.approx([2.2, 2])


def test_a_forced_start_is_one_that_the_mask_allows():
    problem, instances = on_a_line("OP", [0, 1.1, 0.5], prize=[0, 9, 1], distance_limit=2)
    rollouts = decode(NearestPolicy(), problem, instances, reference_mask(problem))
    assert [rollouts.routes(row) for row in range(2)] == [[[0, 2]]] * 2

    problem, instances = on_a_line("OP", [0, 1.1], prize=[0, 9], distance_limit=2)
    assert decode(NearestPolicy(), problem, instances, reference_mask(problem)).routes(0) == [[0]]


def test_every_start_makes_another_first_move():
    problem = variant("CVRP")
    rollouts = decode(NearestPolicy(), problem, generate(problem, 1, 9, 0), reference_mask(problem))
    assert sorted(rollouts.tours[:, 1].tolist()) == list(range(1, 10))


def test_a_depot_is_chosen_only_if_it_can_serve_the_customer():
    problem, instances = on_a_line(
        "MDCVRPTW",
        [0, 10, 1],
        depots=2,
        demand=[0, 0, 1],
        capacity=1,
        time_windows=[[0, 1], [0, 99], [0, 99]],
        service_time=[0, 0, 0],
    )
    assert decode(BrimPolicy(), problem, instances, reference_mask(problem)).routes(0) == [[1, 2]]


def test_dead_and_endless_rows_are_told_apart():
    problem, instances = on_a_line("CVRP", [0, 1, 2], demand=[0, 1, 1], capacity=9)
    dead = decode(RandomPolicy(), problem, instances, lambda visited: visited & False)
    endless = decode(RandomPolicy(), problem, instances, lambda is_depot: is_depot)
    assert dead.dead.all()
    assert not (dead.complete | endless.complete | endless.dead).any()


def test_a_mask_cannot_edit_the_state():
    def meddling(visited, is_depot):
        allowed = ~visited & ~is_depot
        visited[:] = False
        return allowed

    problem, instances = on_a_line("CVRP", [0, 1, 2], demand=[0, 1, 1], capacity=9)
    assert decode(NearestPolicy(), problem, instances, meddling).complete.all()


def test_replay_refuses_what_the_mask_forbids():
    problem, instances = on_a_line("CVRP", [0, 1, 2], demand=[0, 6, 6], capacity=10)
    tours = to_tours([[[0, 1], [0, 2]], [[0, 1, 2]], [[0, 1]], [[0, 1], [0, 2], [0, 1]]])
    passes = replay(problem, instances, OWNER.repeat(4), tours, reference_mask(problem))
    assert passes.tolist() == [True, False, False, False]
