import textwrap

import pytest
import torch

from masksynth.sandbox import Sandbox
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

SIGNATURE = "def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity):\n"
RIGHT_BODY = "return ~visited & ~(is_depot & at_depot) & (demands <= current_capacity)"


class Bench:
    """Five CVRP tours after two customers each, and masks built around a body."""

    def __init__(self):
        self.problem = variant("cvrp")
        self.instances = generate(self.problem, 5, 8, seed=0)
        self.group = self.instances, torch.arange(5), torch.tensor([[0, 3, 1]] * 5)

    def code(self, body="", top=""):
        """`body` runs first; the right answer is returned unless it returns."""
        lines = textwrap.dedent(body).strip() + "\n" + RIGHT_BODY
        return textwrap.dedent(top) + "\n" + SIGNATURE + textwrap.indent(lines, "    ")

    def answer(self, box, code):
        with box.load(code, self.problem) as mask:
            return mask.at_prefixes(*self.group)

    @property
    def right(self):
        expected = torch.ones(5, 9, dtype=torch.bool)
        expected[:, [1, 3]] = False  # any three demands fit, so only visits forbid
        return expected


@pytest.fixture(scope="session")
def bench():
    return Bench()


@pytest.fixture
def box():
    with Sandbox() as sandbox:
        yield sandbox
