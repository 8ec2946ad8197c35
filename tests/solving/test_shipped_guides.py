from dataclasses import replace

import pytest
import torch

import masksynth
from masksynth.sandbox import Limits
from masksynth.sandbox.guides import AcceptedGuide, SandboxedGuide
from masksynth.solving.guide_store import SHIPPED_SIZES, shipped_guide, shipped_guides
from tests.support.tasks import task_of
from urs_core.decoding.decode import decode
from urs_core.policies.simple import NearestPolicy
from urs_core.problem.generate import generate
from urs_core.problem.variants import TRAINING_VARIANTS, VARIANT_NAMES, variant
from urs_core.tours.state import State

GUIDED = [name for name in VARIANT_NAMES if shipped_guide(variant(name))]


def test_no_variant_has_two_and_none_that_urs_trained_on_has_one():
    guides = shipped_guides().values()
    assert all(sum(guide.serves(variant(name)) for guide in guides) == 1 for name in GUIDED)
    assert not set(GUIDED) & set(TRAINING_VARIANTS)
    assert {"PDCVRP", "CVRPBP", "MDCVRP"} <= set(GUIDED)


@pytest.mark.parametrize("name", shipped_guides())
def test_each_passes_the_sandbox_at_100_units_and_says_where_it_came_from(name):
    stored = shipped_guides()[name]
    task = task_of(stored.spec)
    instances = generate(task.problem, 2, 50, seed=0)
    with SandboxedGuide(stored.packed, task.problem, Limits()) as guide:
        assert decode(
            NearestPolicy(), task.problem, instances, task.mask, starts=16, guide=guide
        ).complete.all()
    assert 0 < guide.work <= stored.allowance == 100
    assert stored.provenance.startswith("Model-answered")


def test_each_begins_on_every_variant_that_it_serves():
    for problem in map(variant, GUIDED):
        guide = AcceptedGuide(shipped_guide(problem).packed, problem, trusted=True)
        rows = torch.zeros(2, dtype=torch.long)
        guide.reset(State(problem, generate(problem, 1, SHIPPED_SIZES[0], seed=0), rows, rows))
        assert guide.work.units > 0


def test_none_serves_where_it_was_not_measured():
    paired = variant("PDCVRP")
    assert shipped_guide(paired, 100)
    assert not shipped_guide(paired, 8) and not shipped_guide(paired, 500)
    assert not shipped_guide(variant("PDCVRPL")) and not shipped_guide(replace(paired, custom=True))


def test_solve_uses_one_and_gains_by_it():
    [instance] = masksynth.generate("pdcvrp", count=1, customers=40, seed=0)
    guided, plain = (masksynth.solve(instance, time_limit=0, guide=g) for g in (None, "none"))
    assert (guided.guide, guided.notes, plain.guide) == ("shipped", (), "none")
    assert guided.objective < plain.objective
