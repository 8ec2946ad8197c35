"""Compiled code against Python, on checkers and costs that Hypothesis makes."""

import re
from collections import Counter

import pytest

from benchmarks import random_checkers
from benchmarks.random_checkers import HOLE, PRELUDE, compare, generate, grammar
from masksynth.compiler.stand_ins.registry import ATTRIBUTES, METHODS, STAND_INS
from masksynth.compiler.translation.attributes import TEXT_METHODS


def test_every_answer_is_pythons():
    counts, wrong = Counter(), []
    generate(0, lambda sample: wrong.extend(compare(sample, counts)), attempts=25)
    assert wrong == []
    assert counts["compiled"] >= 6
    assert counts["answers compared"] > counts["calls"] / 2


@pytest.mark.parametrize("function", ["check", "cost"])
def test_a_wrong_translation_is_noticed(monkeypatch, function):
    samples = []
    generate(0, samples.append, attempts=25)
    sample = next(each for each in samples if each.function == function)
    translate = random_checkers.translate

    def of_other_numbers(code, instance, *options):
        return translate(code, instance | {"numbers": [7.5] * 12, "limit": -1e9}, *options)

    monkeypatch.setattr(random_checkers, "translate", of_other_numbers)
    assert compare(sample, Counter())


def test_the_grammar_names_all_that_compiles():
    forms = grammar(with_numpy=True)
    text = "\n".join(form for listed in forms.values() for form in listed)
    names = {each.__name__ for each in STAND_INS} | {*METHODS, *ATTRIBUTES, *TEXT_METHODS}
    spelt_otherwise = {"absolute", "insort_right"}  # np.abs and bisect.insort
    assert names - set(re.findall(r"\w+", text + PRELUDE)) == spelt_otherwise
    assert set(HOLE.findall(text)) <= set(forms)
