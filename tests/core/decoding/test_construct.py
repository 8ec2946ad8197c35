import pytest
import torch

from masksynth.specs.checking import objective
from tests.support.tasks import at_points, drawn, task_of
from urs_core.decoding import workload
from urs_core.decoding.construct import construct
from urs_core.decoding.decode import Decoding
from urs_core.decoding.shortlist import fleet_excess
from urs_core.decoding.workload import default_starts, default_views
from urs_core.policies.simple import NearestPolicy, RandomPolicy
from urs_core.tours.padded import to_tours


@pytest.mark.parametrize("name", ["cvrptw", "tsp", "op", "amdocvrpb", "apdcvrp", "spctsp"])
def test_solutions_are_checked_distinct_and_best_first(name):
    task, instance = task_of(name), drawn(name, 12)
    [solutions] = construct(task, NearestPolicy(), [instance])
    values = [objective(task.problem, instance, solution.routes) for solution in solutions]
    assert [solution.objective for solution in solutions] == pytest.approx(values)
    assert values[0] == pytest.approx(max(values) if name == "op" else min(values))
    assert not any(task.check(instance, solution.routes) for solution in solutions)
    assert len({str(solution.routes) for solution in solutions}) == len(solutions) > 1


def test_mixed_sizes_keep_their_order_however_they_are_batched(monkeypatch):
    task = task_of("cvrp")
    instances = [drawn("cvrp", size, seed) for seed, size in enumerate([6, 9, 6, 1, 9])]
    together = construct(task, NearestPolicy(), instances)
    monkeypatch.setattr(workload, "working_bytes", lambda device: 1)
    alone = construct(task, NearestPolicy(), instances)
    for instance, one, other in zip(instances, together, alone, strict=True):
        assert task.check(instance, one[0].routes) == []
        assert one[0].objective == pytest.approx(other[0].objective)


def test_a_solution_within_the_fleet_beats_a_cheaper_one_beyond_it():
    points = [(0, 0), (9, 0), (-9, 0), (10, 0), (-10, 0)]
    task, instance = task_of("ocvrp"), at_points(points, demand=[0, 1, 1, 1, 1], capacity=9)
    [[free, *_]] = construct(task, RandomPolicy(), [instance])
    [limited] = construct(task, NearestPolicy(), [instance | {"max_vehicles": 1}])
    assert len(free.routes) > 1
    assert all(solution.feasible and len(solution.routes) == 1 for solution in limited)


def test_a_fleet_that_is_too_small_gives_the_nearest_miss():
    instance = at_points([(0, 0), (1, 0), (2, 0)], demand=[0, 5, 5], capacity=5, max_vehicles=1)
    [[miss, *_]] = construct(task_of("cvrp"), NearestPolicy(), [instance])
    assert not miss.feasible
    assert "max_vehicles" in miss.violations[0]


def test_fleet_excess_counts_the_total_and_each_depot():
    tours = to_tours([[[0, 2], [0, 3], [0, 4]], [[0, 2, 3], [1, 4]]])
    assert fleet_excess({"depots": 2}, tours).tolist() == [0, 0]
    assert fleet_excess({"depots": 2, "max_vehicles": 1}, tours).tolist() == [2, 1]
    assert fleet_excess({"depots": 2, "max_vehicles_per_depot": 1}, tours).tolist() == [2, 0]


def test_sampling_follows_when_every_greedy_rollout_dies():
    # RandomPolicy's greedy choice is the lowest number, and only 3, 2, 1 is in time.
    windows = [[0, 99], [3, 3], [2, 2], [1, 1]]
    instance = at_points([(0, 0), (3, 0), (2, 0), (1, 0)], time_windows=windows)
    instance["service_time"] = [0] * 4
    [solutions] = construct(task_of("tsptw"), RandomPolicy(), [instance])
    assert [solution.routes for solution in solutions] == [[[0, 3, 2, 1]]]


def test_only_dead_ends_give_no_solution():
    windows = [[0, 99], [1, 1], [1, 1]]
    instance = at_points([(0, 0), (1, 0), (-1, 0)], time_windows=windows, service_time=[0] * 3)
    assert construct(task_of("tsptw"), NearestPolicy(), [instance]) == [[]]


def test_large_instances_get_fewer_starts_and_views():
    problem, cpu = task_of("cvrp").problem, torch.device("cpu")
    small, large = (workload.Size.of(problem, drawn("cvrp", size)) for size in (100, 400))
    assert (default_views(101), default_starts(small, 8, cpu)) == (8, 100)
    assert 1 < default_starts(large, 8, cpu) < 100
    assert default_views(3001) == 1


@pytest.mark.parametrize(
    ("temperature", "options", "first_round"),
    [
        (0, {}, (0, True, 0)),
        (0.5, {"starts": 15}, (0, True, 0)),
        (0.5, {"seconds": 0}, (0, True, 0)),
        (0.5, {}, (0.5 * 15 / 16, True, 7)),
        (0.5, {"augmentations": 1}, (0.5 * 15 / 128, True, 7)),
    ],
)
def test_crowded_rollouts_are_sampled_unless_starts_are_given(
    monkeypatch, temperature, options, first_round
):
    policy, seen, roll_out = NearestPolicy(), [], Decoding.roll_out
    policy.temperature = temperature

    def noted(decoding, *options):
        seen.append(options)
        return roll_out(decoding, *options)

    monkeypatch.setattr(Decoding, "roll_out", noted)
    construct(task_of("cvrp"), policy, [drawn("cvrp", 15)], **options)
    assert seen == [first_round]


def test_free_starts_take_the_policys_first_move_and_the_rest_take_one_each():
    task = task_of("cvrp")
    instance = at_points([(0, 0), (3, 0), (2, 0), (1, 0), (4, 0)], demand=[0] + [1] * 4, capacity=9)
    batch = task.problem.stack([instance])
    decoding = Decoding(NearestPolicy(), task.problem, batch, task.mask, starts=5, views=2, seed=0)
    rollouts = decoding.roll_out(0, force_starts=True, free_starts=3)
    first = rollouts.tours[:, 1].view(2, 5)
    assert sorted(first[:, :2].flatten().tolist()) == [1, 2, 3, 4]
    assert (first[:, 2:] == 3).all()
