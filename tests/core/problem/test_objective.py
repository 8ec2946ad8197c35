import pytest

from masksynth.specs.checking import objective
from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.policies.simple import RandomPolicy
from urs_core.problem.generate import generate
from urs_core.problem.objective import exact_two_objectives, two_objectives
from urs_core.problem.variants import variant


@pytest.mark.parametrize("name", ["ATSP", "BITSP", "OP", "PCTSP", "AMDCVRP", "MDOCVRP"])
def test_every_form_of_the_objective_agrees_with_the_others_and_the_checkers(name):
    problem = variant(name)
    instances = generate(problem, 1, 8, seed=0)
    rollouts = decode(RandomPolicy(), problem, instances, reference_mask(problem), sample=True)
    instance = instances.to_dict(0)
    both = two_objectives(problem, instances, rollouts.owner, rollouts.tours)
    for row, pair in enumerate(both.tolist()):
        routes = rollouts.routes(row)
        assert objective(problem, instance, routes) == pytest.approx(rollouts.objective[row].item())
        assert exact_two_objectives(problem, instance, routes) == pytest.approx(pair)
