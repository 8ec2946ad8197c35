import pytest
import torch

from tests.support.tasks import at_points
from urs_core.problem.generate import generate
from urs_core.problem.variants import TRAINING_VARIANTS, variant
from urs_core.tours.state import Move, State


def toll_after(name, instance, moves, first=0):
    problem = variant(name)
    instances = problem.stack([instance])
    [toll] = problem.tolls(instances)
    state = State(problem, instances, torch.tensor([0]), torch.tensor([first]))
    state.track(toll.needs)
    for node in moves:
        state.advance(Move(torch.tensor([node])))
    return toll.read(state)[0].tolist()


def on_a_line(places, **fields):
    return at_points([(place, 0) for place in places], capacity=10, **fields)


@pytest.mark.parametrize("name", [*TRAINING_VARIANTS, "CVRPBPTW"])
def test_problems_without_tolls(name):
    assert variant(name).tolls(generate(variant(name), 1, 4, seed=0)) == []


def test_a_route_pays_for_another_depots_customers_but_may_start_from_any():
    instance = on_a_line([0, 10, 1, 9], demand=[0, 0, 1, 1]) | {"depots": 2}
    assert toll_after("MDCVRP", instance, []) == pytest.approx([0, 0, 0, -0.8])
    assert toll_after("MDCVRP", instance, [2]) == pytest.approx([0, 0, 0, 0.8])
    assert toll_after("MDCVRP", instance, [3], first=1) == pytest.approx([0, 0, 0.8, 0])


def test_the_first_backhaul_pays_for_the_room_that_it_wastes():
    instance = on_a_line(range(4), demand=[0, 9, -1, -1])
    assert toll_after("CVRPBP", instance, []) == pytest.approx([0, 0, 0.4, 0.4])
    assert toll_after("CVRPBP", instance, [1]) == pytest.approx([0, 0, -0.05, -0.05])
    assert toll_after("CVRPBP", instance, [2]) == [0] * 4


def test_a_pickup_pays_for_the_goods_aboard():
    instance = on_a_line(range(5), demand=[0, -5, -2, 5, 2], pairs=[[1, 3], [2, 4]])
    assert toll_after("PDCVRP", instance, []) == [0] * 5
    assert toll_after("PDCVRP", instance, [1]) == pytest.approx([0, 0.2, 0.2, 0, 0])
