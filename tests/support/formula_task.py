"""The smallest task: find the formula behind some points. It has nothing to do with routing."""

from typing import ClassVar

from pydantic import BaseModel

from masksynth.evolution.replies import code_blocks
from masksynth.evolution.report import Results
from masksynth.evolution.summary import Summary
from masksynth.evolution.task import NoCode, Task


class Fit(BaseModel):
    verdict: str
    rank: float
    counterexample: str | None = None
    grade: float | None = None
    behaviour: str | None = None
    sound: bool = False
    accepted: bool = False
    flawless: bool = False


class FormulaTask(Task[Fit]):
    results = Results("formula", Fit, Summary)
    templates: ClassVar = {"task.j2": "{{ description }} Define f(x).\n"}

    def __init__(self, points):
        self.name, self.points = "points", points
        self.description = f"Find the formula that maps {points}."

    def read(self, reply):
        if blocks := code_blocks(reply):
            return blocks[-1]
        raise NoCode("the reply has no code block")

    def evaluate(self, code):
        try:
            exec(code, names := {})  # the tests' own code; a model's needs the sandbox
            values = {x: names["f"](x) for x in self.points}
        except Exception as error:
            return Fit(verdict="error", rank=-1, counterexample=repr(error))
        miss, x = max((abs(values[x] - y), x) for x, y in self.points.items())
        return Fit(
            verdict="inexact" if miss else "accepted",
            rank=1 / (1 + miss),
            grade=1 / (1 + miss),
            counterexample=f"f({x}) is {values[x]}, not {self.points[x]}." if miss else None,
            behaviour=str(values),
            sound=True,
            accepted=not miss,
            flawless=not miss,
        )
