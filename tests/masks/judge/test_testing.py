"""`masksynth.testing`, used as a user would."""

import subprocess
import sys

import pytest
from hypothesis import find, given, settings

from masksynth.testing import check_mask, instances, reachable_states
from tests.support.paper_masks import CVRP, written

QUICK = settings(max_examples=25, derandomize=True, database=None, deadline=None)


def right(visited, is_depot, at_depot, demands, current_capacity, slack=1e-6):
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity + slack))


def overloads(visited, is_depot, at_depot):
    return ~(visited | (is_depot & at_depot))


def test_check_mask_passes_a_right_function():
    assert check_mask("cvrp", right, examples=3).accepted


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        (overloads, "(?s)invalid on cvrp.*above the capacity"),
        (lambda visited: visited.sum(1), "bool tensor"),
        (lambda visted: visted, "did you mean 'visited'"),
        (written(CVRP, ("<=", "<")), "too_strict"),
    ],
)
def test_check_mask_fails_with_the_reason(mask, words):
    with pytest.raises(AssertionError, match=words):
        check_mask("cvrp", mask)


@QUICK
@given(instances("apdcvrp", max_customers=9))
def test_drawn_instances_are_whole_and_metric(instance):
    matrix = instance["distance_matrix"]
    nodes = range(len(matrix))
    assert sorted(node for pair in instance["pairs"] for node in pair) == list(nodes[1:])
    assert len(nodes) <= 9
    assert all(matrix[0][b] <= matrix[0][a] + matrix[a][b] + 1e-9 for a in nodes for b in nodes)


@QUICK
@given(reachable_states("cvrp"))
def test_a_right_mask_agrees_with_every_reachable_state(state):
    assert state.allowed
    assert state.allowed <= state.ask(right)
    assert not state.forbidden & state.ask(right)


def test_reachable_states_expose_a_wrong_mask():
    state = find(
        reachable_states("cvrp"),
        lambda state: bool(state.forbidden & state.ask(overloads)),
        settings=settings(QUICK, max_examples=200),
    )
    assert len(state.instance["demand"]) <= 4


def test_verify_leaves_nothing_in_the_working_directory(tmp_path):
    (tmp_path / "mask.py").write_text(written(CVRP))
    command = [sys.executable, "-m", "masksynth", "verify", "CVRP", "mask.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("accepted\nvalidity rate 100%, completeness 100%")
    assert [path.name for path in tmp_path.iterdir()] == ["mask.py"]
