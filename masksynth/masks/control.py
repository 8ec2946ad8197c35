"""`--llm random`: the control, which answers every prompt with random expressions.

It learns from a prompt only which variables are listed. It knows their types and units, so every
answer is well formed, and what a model gains over it comes from reading the rules.
"""

import random
import re
from collections.abc import Sequence

from masksynth._util.code import parse_expression, parse_module
from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import Completion, Question
from masksynth.masks.rules.lifting import lift, usable
from masksynth.sandbox.analysis import names_in
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.specs import Spec
from urs_core.tours.arguments import PER_NODE, Argument

_LISTED = re.compile(r"^(?:- )?(\w+)(?: \(|: )", re.M)
_MOST_TESTS, _MOST_CONDITIONS = 3, 4  # in a condition, and in a whole mask
_NO_TOKENS = Usage(input_tokens=0, output_tokens=0, cached_tokens=0, reasoning_tokens=0)


class RandomControl:
    """A provider whose reply follows from the spec's name, the seed and the query's number."""

    def __init__(self, spec: Spec, seed: int) -> None:
        self._arguments = usable(spec.problem.arguments)
        self._seed = f"{spec.name} {seed}"

    def send(self, question: Question) -> Completion:
        rng = random.Random(f"{self._seed} {question.number}")
        listed = set(_LISTED.findall(question.prompt))
        shown = [argument for name, argument in self._arguments.items() if name in listed]
        grammar = _Grammar(shown or list(self._arguments.values()), rng)
        if FUNCTION_NAME not in question.prompt:
            return Completion(f"condition = {grammar.condition()}", usage=_NO_TOKENS)
        conditions = [grammar.condition() for _ in range(rng.randint(1, _MOST_CONDITIONS))]
        return Completion(self._mask(conditions), usage=_NO_TOKENS)

    def close(self) -> None:
        """There is nothing to release."""

    def _mask(self, conditions: Sequence[str]) -> str:
        """A reply with the mask that forbids a move where any of `conditions` holds."""
        lifted = (lift(parse_expression(each).body, self._arguments) for each in conditions)
        lines = ["illegal = torch.zeros_like(visited)"]
        lines += [*(f"illegal = illegal | ({code})" for code in lifted)]
        used = names_in(parse_module("\n".join(lines)))
        signature = ", ".join(name for name in self._arguments if name in used)
        body = "".join(f"    {line}\n" for line in [*lines, "return ~illegal"])
        code = f"import torch\n\n\ndef {FUNCTION_NAME}({signature}):\n{body}"
        return f"Idea: Random conditions.\n```python\n{code}```\n"


class _Grammar:
    """Draws conditions about one node. Every choice is uniform."""

    def __init__(self, variables: Sequence[Argument], rng: random.Random) -> None:
        self._variables, self._rng = variables, rng

    def condition(self) -> str:
        """One to three tests of different variables, joined by `and` or `or`."""
        rng = self._rng
        count = rng.randint(1, min(_MOST_TESTS, len(self._variables)))
        first, *others = map(self._test, rng.sample(self._variables, count))
        return first + "".join(f" {rng.choice(['and', 'or'])} {test}" for test in others)

    def _test(self, variable: Argument) -> str:
        """A flag or its negation, or a number compared with 0 or with one or two of its unit."""
        rng = self._rng
        if variable.dtype == "bool":
            return rng.choice([variable.name, f"not {variable.name}"])
        peers = [v for v in self._variables if v.unit == variable.unit and v is not variable]
        others = rng.sample(peers, rng.randint(0, min(2, len(peers))))
        left, *rest = map(self._value, [variable, *others])
        if len(rest) == 2:
            left += f" {rng.choice('+-')} {rest.pop()}"
        return f"{left} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {rest[0] if rest else 0}"

    def _value(self, variable: Argument) -> str:
        """The variable, or half the time one of the forms that rule prompts offer for it."""
        name, shown = variable.name, {each.name for each in self._variables}
        forms = [f"{name}[current_node]"] if "current_node" in shown else []
        if "on_route" in shown:
            forms += [f"{total}({name}[on_route])" for total in ("sum", "max", "min")]
        if variable.shape != PER_NODE or not forms or self._rng.random() < 0.5:
            return name
        return self._rng.choice(forms)
