"""Scripted replies and users. The replies are fixtures, and no model's results."""

import pytest

import masksynth
from masksynth.drafts import search

WEIGHT = """
attributes:
  weight: {per: customer, integers: [1, 9], unit: kg}
  max_weight: {per: instance, integers: [30, 60], small: [9, 16], unit: kg}
"""
TOTAL = 'sum(instance["weight"][stop] for stop in route[1:])'


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(search, "_FRESH", 150)
    monkeypatch.setattr(search, "_ROUNDS", 10)
    monkeypatch.setattr(search, "_CHANGES", 30)
    monkeypatch.setattr("masksynth.drafts.setting._DRAWS", 2)
    monkeypatch.setattr("masksynth.drafts.made_up._SOURCES", 3)
    monkeypatch.setattr("masksynth.drafts.panel._FIRST_PLANS", 20)
    monkeypatch.setattr("masksynth.evolution.report.Results.write_report", lambda *_: None)


def checker(breach):
    """Refuses each `route` of which `breach` is true."""
    return f'def check(instance, routes):\n    return ["no" for route in routes if {breach}]\n'


RIGHT = checker(f'{TOTAL} > instance["max_weight"]')
NO_TIE = RIGHT.replace(">", ">=")
NO_LAST = RIGHT.replace("[1:]", "[1:-1]")


def reply(code, yaml=WEIGHT, others=()):
    blocks = [f"# Other reading: number {n}\n{other}" for n, other in enumerate(others)]
    return f"```yaml{yaml}```\n" + "".join(f"```python\n{b}```\n" for b in [*blocks, code])


class Model:
    """Gives its replies in order, and then the last again."""

    def __init__(self, *replies):
        self.replies = [
            each if "```" in each or "def " not in each else reply(each) for each in replies
        ]
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.replies[min(len(self.prompts), len(self.replies)) - 1]


def user(code):
    exec(code, names := {})
    return lambda question: not names["check"](question.instance, question.routes)


def draft(folder, model, means=None, says="A route's weight is limited.", **keywords):
    if "like" not in keywords:
        keywords.setdefault("base", "cvrp")
    if means:
        keywords["answer"] = user(means)
    return masksynth.draft(says, llm=model, out=folder / "out", **keywords)
