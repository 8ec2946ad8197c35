import ast

import numpy as np
import pytest
import torch

from masksynth.masks.judge.labels import label
from masksynth.masks.search.atoms import Atom, AtomSet, Comparison
from masksynth.masks.search.beam import Beam, count, pack
from masksynth.masks.search.comparisons import Reach, enumerate_comparisons
from masksynth.masks.search.moves import MoveTable
from masksynth.masks.search.render import render_mask
from masksynth.masks.search.terms import Term, with_parts
from masksynth.masks.search.vocabulary import Vocabulary
from masksynth.sandbox.analysis import is_capturable, is_loop_free
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import Spec
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

ATTRIBUTES = (
    Attribute("zone", "", "customer", "zone", (-1, 1), integers=True),
    Attribute("handling", "", "customer", "distance", (0, 0.2), integers=False),
    Attribute("limit", "", "instance", "load", (5, 9), integers=True),
    # Names that search also uses, for a term of its own and for a keyword.
    Attribute("current_zone", "", "instance", "share", (0.5, 1), integers=False),
    Attribute("keepdim", "", "instance", "count", (1, 3), integers=True),
)


@pytest.fixture(scope="module", params=["mdcvrpbltw", "apdcvrp", "tsp"])
def searched(request):
    """A problem with attributes of every sort, all its terms, and some labelled moves."""
    base = variant(request.param)
    problem = Problem(base.names, ATTRIBUTES, custom=True)
    instances = Spec("base", problem).draw(3, 4, seed=0, tiny=True)
    *_, terms = Vocabulary(problem, [instances]).tiers()
    names = [term.name for term in with_parts(terms) if term.code is None]
    return problem, terms, MoveTable(label(Spec("base", problem), instances), names)


def run_printed(code):
    namespace = {}
    exec(code, namespace)
    mask = namespace["mask_illegal_nodes"]
    names = mask.__code__.co_varnames[: mask.__code__.co_argcount]
    return lambda arguments: mask(**{name: arguments[name] for name in names})


def test_an_atom_means_the_same_as_bits_as_an_array_and_as_printed(searched):
    _, terms, table = searched
    atoms = AtomSet(enumerate_comparisons(terms, table, Reach(1500, 2, fit_limits=True)))
    bits = atoms.bits(table, np.arange(len(table)))
    for index in np.random.default_rng(0).choice(len(atoms), 400, replace=False):
        atom = atoms[index]
        truth, code = atom.holds(table), render_mask([(atom,)])
        assert (bits[index] == pack(truth)).all(), code
        assert (table.evaluate(run_printed(code)) == ~truth).all(), code


def test_every_term_runs_in_the_sandbox_and_in_a_cuda_graph(searched):
    problem, terms, _ = searched
    for start in range(0, len(terms), 30):
        code = render_mask([(Atom(Comparison((term,)), ">"),) for term in terms[start:][:30]])
        assert is_loop_free(ast.parse(code))
        assert is_capturable(ast.parse(code))
        arguments = compile_mask(code, problem.arguments).arguments
        assert not {"coordinates", "visited_nodes"} & set(arguments)


def test_the_beam_finds_a_planted_conjunction_among_noise():
    truth = np.random.default_rng(0).random((300, 4000)) < 0.6
    wrong = truth[7] & truth[120] & truth[250]
    beam = Beam(pack(truth[:, wrong]), pack(truth[:, ~wrong]), np.ones(300), np.zeros(300, bool))
    assert beam.search(np.arange(300), depth=4, limit=10)[0] == (7, 120, 250)
    assert beam.search(np.arange(300), depth=4, limit=3) == []


@pytest.mark.parametrize("moves", [0, 1, 63, 64, 65])
def test_packing_adds_no_bit(moves):
    assert count(pack(np.ones((2, moves), dtype=bool))).tolist() == [moves, moves]


def test_a_sum_may_pass_its_limit_by_rounding_but_copied_values_compare_exactly():
    volume = Term("volume", "litre", per_node=True, exact=True)
    used = Term("used", "litre", per_node=False)
    limit = Term("limit", "litre", per_node=False, exact=True)
    values = {"volume": [[0.2, 0.20001, 0.3000001]], "used": [[0.1]], "limit": [[0.3]]}
    arguments = {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}

    summed = render_mask([(Atom(Comparison((used, volume), (limit,)), ">"),)])
    assert "(volume > limit - used + 1e-6)" in summed  # one broadcast, not two
    assert run_printed(summed)(arguments).tolist() == [[True, False, False]]
    copied = render_mask([(Atom(Comparison((volume,), (limit,)), ">"),)])
    assert run_printed(copied)(arguments).tolist() == [[True, True, False]]
