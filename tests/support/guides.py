"""Guides for tests, and sizes at which scoring one is quick."""

import textwrap

import pytest

from masksynth.guides import samples

TINY = samples.Sizes(
    customers=12, instances=4, iterations=300, starts=2, views=1, tuning_starts=1, tuning_trials=8
)

ZERO = "def guide_nodes(logits):\n    return 0 * logits\n"
# Going home at every chance gives each customer a route of its own.
HOMESICK = "def guide_nodes(is_depot):\n    return 1e6 * is_depot.double()\n"
COSTLY = """def guide_nodes(logits):
    for _ in range(250):
        logits = (logits[:, :, None] + logits[:, None, :]).mean(2)
    return logits
"""


def guide_with(body, arguments="allowed, logits, distance_from_current, current_node"):
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"import torch\n\n\ndef guide_nodes({arguments}):\n{body}\n"


@pytest.fixture
def tiny_sizes(monkeypatch):
    monkeypatch.setattr(samples, "SIZES", TINY)
