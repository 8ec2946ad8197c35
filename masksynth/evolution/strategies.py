"""The strategies that fit every task: `sample`, `refine`, and `eoh` with its population."""

import itertools
import random

from masksynth.evolution.engine import Engine
from masksynth.evolution.queries import Prompt
from masksynth.evolution.task import Candidate

_PARENTS = {"i1": 0, "e1": 2, "e2": 2, "m1": 1, "m2": 1, "m3": 1}
_TRIES_PER_PLACE = 2  # i1 queries, before evolution starts with a population that is not full
ATTEMPTS_SHOWN = 12  # by `refine`, besides the best, so that a long run's prompts stop growing


def sample(engine: Engine) -> None:
    """Independent tries at one prompt: the baseline that evolution has to beat."""
    prompt = Prompt(engine.prompts.render("i1"), "i1")
    while True:
        for answer in engine.ask_all([prompt] * engine.method.concurrency):
            engine.evaluate(answer)


def refine(engine: Engine) -> None:
    """One conversation: each prompt shows the earlier attempts in order, with their feedback."""
    attempts: list[list[Candidate]] = []  # each reply's candidate, and what the task made of it
    while True:
        prompt = Prompt(engine.prompts.render("i1"), "i1")
        if earlier := [candidate for attempt in attempts for candidate in attempt]:
            best = max(earlier, key=lambda candidate: candidate.verdict.rank)
            latest = [candidate for attempt in attempts[-ATTEMPTS_SHOWN:] for candidate in attempt]
            shown = latest if best in latest else [best, *latest]
            text = engine.prompts.render("refine", parents=shown, feedback=engine.method.feedback)
            prompt = Prompt(text, "refine", (best.number,))
        for answer in engine.ask_all([prompt] * engine.method.concurrency):
            new = [each for each in engine.evaluate(answer, earlier[-1:]) if each not in earlier]
            attempts += [new] if new else []
            earlier += new


def eoh(engine: Engine) -> None:
    """Evolution of heuristics (Liu et al., 2024), changed to spend few queries.

    i1 writes from scratch. e1 writes something unlike two parents, and e2 builds on what they
    share. m1 mends one parent given its feedback, m2 changes its constants, and m3 simplifies it.
    Once the best candidate is sound, it is a parent in every prompt, as the one to beat.
    """
    evolution = _Evolution(engine)
    while True:
        evolution.step()


class Population:
    """The best candidates that behave differently from each other, best first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.members: list[Candidate] = []

    def add(self, candidate: Candidate) -> bool:
        """Whether `candidate` is the new best. In a tie the older stays ahead."""
        if any(_behave_alike(candidate, member) for member in self.members):
            return False
        ranked = sorted(
            [*self.members, candidate], key=lambda each: each.verdict.rank, reverse=True
        )
        self.members = ranked[: self.size]
        return self.members[0] is candidate

    def draw(self, count: int, rng: random.Random) -> list[Candidate]:
        """Up to `count` different members, each with weight 1 / (rank + 1 + size)."""
        weights = {rank: 1 / (rank + 1 + len(self.members)) for rank in range(len(self.members))}
        drawn: list[Candidate] = []
        while weights and len(drawn) < count:
            (rank,) = rng.choices(list(weights), list(weights.values()))
            del weights[rank]
            drawn.append(self.members[rank])
        return drawn


class _Evolution:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._population = Population(engine.method.population)
        self._operators = itertools.cycle(engine.method.operators)
        self._fresh_starts = 0
        self._new_best: Candidate | None = None

    def step(self) -> None:
        prompts = [self._next_prompt() for _ in range(self._engine.method.concurrency)]
        for answer in self._engine.ask_all(prompts):
            for candidate in self._engine.evaluate(answer, self._population.members):
                if self._population.add(candidate):
                    self._new_best = candidate

    def _next_prompt(self) -> Prompt:
        best, self._new_best = self._new_best, None
        if best and "m1" in self._engine.method.operators:
            return self._prompt("m1", [best])
        if self._wants_fresh_start():
            self._fresh_starts += 1
            return self._prompt("i1", [])
        operator = next(self._operators)
        parents = self._population.draw(_PARENTS[operator], self._engine.rng)
        if (leader := self._population.members[0]).verdict.sound:
            others = [parent for parent in parents if parent is not leader]
            parents = [leader, *others][: _PARENTS[operator]]
        return self._prompt(operator, parents)

    def _wants_fresh_start(self) -> bool:
        members, size = self._population.members, self._population.size
        if members and members[0].verdict.sound:
            size = min(size, 2)  # enough to cross; improving beats starting again
        return not members or (len(members) < size and self._fresh_starts < _TRIES_PER_PLACE * size)

    def _prompt(self, operator: str, parents: list[Candidate]) -> Prompt:
        engine = self._engine
        text = engine.prompts.render(operator, parents=parents, feedback=engine.method.feedback)
        return Prompt(text, operator, tuple(parent.number for parent in parents))


def _behave_alike(one: Candidate, other: Candidate) -> bool:
    behaviour = one.verdict.behaviour
    return one is other or (behaviour is not None and behaviour == other.verdict.behaviour)
