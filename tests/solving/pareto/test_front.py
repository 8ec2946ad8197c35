import math
import random
from itertools import permutations

import pytest

from masksynth.formats.instances import instance_from_data
from masksynth.solving.pareto.archive import Archive, Member
from masksynth.solving.pareto.front import Front, hypervolume
from masksynth.solving.pareto.improvement import improve_front
from masksynth.solving.pareto.neighbours import add_two_opt_neighbours
from tests.support.tasks import at_points, drawn, task_of
from urs_core.improve.effort import Effort
from urs_core.improve.modelling import model_of
from urs_core.improve.rules import Rules


def non_dominated(points):
    unique = set(points)
    return sorted(
        p for p in unique if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in unique)
    )


def points_of(archive):
    return [member.objectives for member in archive.members]


def improved(archive, iterations):
    model = model_of(archive.task.problem, archive.instance)
    improve_front(archive, model, Rules(), None, Effort(iterations=iterations))


def directed_bitsp(nodes):
    rng = random.Random(0)
    keys = ("distance_matrix", "distance_matrix_2")
    matrices = {k: [[rng.randint(1, 9) for _ in range(nodes)] for _ in range(nodes)] for k in keys}
    return {"depots": 0} | matrices


def test_the_archive_is_exactly_the_non_dominated_set_ties_included():
    archive = Archive(task_of("bitsp"), directed_bitsp(6))
    tours = [[[0, *order]] for order in permutations(range(1, 6))]
    for routes in tours:
        archive.offer(routes)
    assert points_of(archive) == non_dominated(map(archive.objectives, tours))


def test_the_longest_route_includes_the_way_back_unless_routes_are_open():
    instance = at_points([(0, 0), (1, 0), (0, 0.1)], demand=[0, 1, 1], capacity=1)
    routes = [[0, 1], [0, 2]]
    assert Archive(task_of("cvrp"), instance).objectives(routes) == pytest.approx((2.2, 2))
    assert Archive(task_of("ocvrp"), instance).objectives(routes) == pytest.approx((1.1, 1))


def test_the_archive_takes_nothing_that_the_checker_refuses():
    instance = at_points([(0, 0), (1, 0), (2, 0)], demand=[0, 1, 1], capacity=1)
    archive = Archive(task_of("cvrp"), instance)
    assert archive.offer([[0, 1, 2]]) is None
    assert archive.members == []


def test_a_tour_and_its_mirror_image_are_one_member():
    archive = Archive(task_of("bitsp"), drawn("bitsp", 30))
    tour = list(range(30))
    for start in tour:
        archive.offer([(tour[start:] + tour[:start])[:: (-1) ** start]])
    assert len(archive.members) == 1


def test_hypervolume_is_the_dominated_share_of_the_box():
    assert hypervolume([(1, 3), (2, 1), (9, 0)], (4, 5)) == pytest.approx((1 * 2 + 2 * 4) / 20)
    assert hypervolume([], (4, 5)) == 0


def test_the_knee_does_not_depend_on_units():
    file = instance_from_data({"variant": "tsp", "coordinates": [[0, 0], [1, 1]]})
    points = [(1000, 10), (1200, 3), (1900, 1.5), (2000, 1)]
    assert Front(file, tuple(Member(p, []) for p in points)).knee.objectives == (1200, 3)


def test_no_reversal_of_a_member_is_left_undominated_on_directed_costs():
    archive = Archive(task_of("bitsp"), directed_bitsp(9))
    archive.offer([list(range(9))])
    add_two_opt_neighbours(archive, math.inf)
    assert len(archive.members) > 1
    for [tour] in (member.routes for member in archive.members):
        for a, b in permutations(range(1, 10), 2):
            if a < b:
                neighbour = [tour[:a] + tour[a:b][::-1] + tour[b:]]
                assert not archive.wants(archive.objectives(neighbour))


def test_improvement_finds_the_whole_front_of_a_small_bitsp():
    archive = Archive(task_of("bitsp"), drawn("bitsp", 7))
    archive.offer([list(range(7))])
    improved(archive, 1000)
    tours = ([[0, *order]] for order in permutations(range(1, 7)))
    assert points_of(archive) == non_dominated(map(archive.objectives, tours))


@pytest.mark.parametrize("name", ["cvrp", "amdocvrpb", "pdcvrp"])
def test_improvement_starts_from_nothing_and_trades_length_for_balance(name):
    task, instance = task_of(name), drawn(name, 20)
    archive = Archive(task, instance)
    improved(archive, 10_000)
    assert len(archive.members) > 2
    assert not any(task.check(instance, member.routes) for member in archive.members)
    assert archive.members[-1].objectives[1] < 0.95 * archive.members[0].objectives[1]
