"""A guide in its worker: what is counted, what is refused, and what it can do to a tour."""

import pytest
import torch

from masksynth.sandbox import CandidateError, Limits
from masksynth.sandbox.guides import AcceptedGuide, SandboxedGuide
from masksynth.sandbox.metered_guide import GuideCode
from tests.support.guides import COSTLY, HOMESICK, ZERO, guide_with
from tests.support.tasks import task_of
from urs_core.decoding.decode import Decoding, decode
from urs_core.policies.simple import NearestPolicy
from urs_core.problem.generate import generate
from urs_core.tours.state import State

CVRP = task_of("CVRP")
COUNTING = """import torch
def initial_state(route_length):
    return {"moves": torch.zeros_like(route_length)}
def update_state(state):
    return {"moves": state["moves"] + 1}
def guide_nodes(state, is_depot):
    return 1e6 * torch.where(state["moves"] % 3 == 2, 1.0, -1.0) * is_depot
"""


def rollouts(code, task=CVRP, work=500, customers=8, scales=None, instances=None):
    instances = instances or generate(task.problem, 2, customers, seed=0)
    with SandboxedGuide(GuideCode(code, work, scales or {}), task.problem, Limits()) as guide:
        return decode(NearestPolicy(), task.problem, instances, task.mask, starts=4, guide=guide)


def failure_of(code, **options):
    with pytest.raises(CandidateError) as caught:
        rollouts(code, **options)
    return caught.value


def measured(code, work=500, customers=50):
    instances, rows = generate(CVRP.problem, 1, customers, seed=0), torch.zeros(64).long()
    with SandboxedGuide(GuideCode(code, work, {}), CVRP.problem, Limits()) as guide:
        guide.reset(State(CVRP.problem, instances, rows, rows))
    return guide.work, guide.operations


@pytest.mark.parametrize(
    ("body", "units", "operations"),
    [
        ("return logits + 1", 1, 1),
        ("return logits[:, None].expand(-1, 9, -1).mT[:, :, 0]", 0, 0),
        ("logits += 1\nreturn logits", 1, 1),
        ("return distance_matrix.sum(2)", 51, 1),
        ("return distance_matrix.gather(1, current_node[:, None].expand(-1, 1, 51))[:, 0]", 1, 1),
        ("return distance_matrix[torch.arange(len(logits)), current_node[:, 0]]", 1, 2),
        ("return (distance_matrix[:, :, :3] @ distance_matrix[:, :3, :2])[:, :, 0]", 6, 1),
        ("return (logits[:, :, None] - logits[:, None, :4]).amax(2)", 8, 2),
        ("return torch.cdist(logits[:, :, None], logits[:, :2, None])[:, :, 0]", 2, 2),
    ],
)
def test_work_follows_from_shapes(body, units, operations):
    code = guide_with(body, "logits, distance_matrix, current_node")
    assert measured(code) == (units, operations)


def test_update_state_counts_towards_a_step_and_initial_state_apart():
    code = (
        "def initial_state(distance_matrix):\n    return {'x': distance_matrix.sum(2)}\n"
        "def update_state(state):\n    return {'x': state['x'] + 1 + 1}\n"
        "def guide_nodes(state):\n    return -state['x']\n"
    )
    assert measured(code, work=51) == (3, 3)
    with pytest.raises(CandidateError, match=r"initial_state takes 51\.0 units"):
        measured(code, work=50)


def test_the_allowance_grows_with_the_instance():
    code = guide_with("return distance_matrix.sum(2)", "distance_matrix")
    assert measured(code, work=51, customers=100) == (101, 1)
    with pytest.raises(CandidateError, match="line 5, `return distance_matrix") as caught:
        measured(code, work=50)
    assert (caught.value.outcome, caught.value.work) == ("too_costly", 51)


@pytest.mark.parametrize(
    "code",
    [
        COSTLY,
        guide_with("for _ in range(301):\n    current_node = current_node + 0\nreturn logits"),
        guide_with("while True:\n    logits = logits + 1"),
        guide_with("return torch.ones(10**6, 10**6).sum() + logits"),
        guide_with("x = torch.ones(1).expand(10**5, 10**5)\nreturn (x @ x).sum() + logits"),
    ],
)
def test_too_much_work_is_caught_before_a_tour_is_built(code):
    assert failure_of(code).outcome == "too_costly"


@pytest.mark.parametrize(
    "read",
    [
        "logits[0, 0].item()",
        "float(logits[0, 0])",
        "logits.tolist()",
        "1 if allowed.any() else 0",
        "max(logits[0, 0], logits[0, 1])",
        "logits[allowed]",
        "allowed.nonzero()",
        "torch.where(allowed)",
        "current_node.unique()",
        "logits[:, : current_node[0, 0]]",
        "logits.topk(current_node[0, 0] + 1)",
        "torch.tensor([logits[0, 0]])",
        "torch.nn.functional.one_hot(current_node)",
        "torch.equal(logits, logits)",
        "str(logits)",
        "f'{logits[0, 0]}'",
    ],
)
def test_reading_a_value_is_refused(read):
    failure = failure_of(guide_with(f"x = {read}\nreturn logits"))
    assert failure.verdict == "refused"
    assert failure.message.startswith("line 5")


def test_try_is_refused_since_it_could_tell_a_value():
    body = "try:\n    return logits.gather(1, 2 * current_node)\nexcept Exception:\n    pass"
    assert failure_of(guide_with(body)).verdict == "refused"


@pytest.mark.parametrize(
    "body",
    [
        "return torch.nn.functional.one_hot(current_node[:, 0], logits.shape[1]).float()",
        "logits[allowed] = 0.0\nreturn logits",
        "return torch.tensor([1.0, 2.0]).sum() * logits.masked_fill(~allowed, float('nan'))",
        "return logits.softmax(1) - logits.mean(1, keepdim=True)",
    ],
)
def test_ordinary_tensor_code_runs(body):
    assert rollouts(guide_with(body)).complete.all()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return logits * torch.nan", "NaN"),
        ("return torch.where(current_node == 3, -torch.inf, logits)", "NaN or an infinity"),
        ("return distance_from_current.roll(1, 0)", "mixes rows"),
        ("return distance_from_current / distance_from_current.max()", "mixes rows"),
        ("return logits * torch.arange(len(logits))[:, None]", "mixes rows"),
        ("return allowed", "must return a float tensor"),
        ("return logits[:, :1]", "must return a float tensor"),
        ("return logits.topk(99, 1)[0]", "line 5"),
    ],
)
def test_a_wrong_answer_is_an_error(body, words):
    failure = failure_of(guide_with(body))
    assert (failure.verdict, words in failure.message) == ("error", True)


def test_a_guide_keeps_no_global_and_sees_no_tour():
    remembering = "PLAN = []\ndef guide_nodes(logits):\n    PLAN.append(1)\n    return logits\n"
    assert "keeps state between calls" in failure_of(remembering).message
    assert "unknown argument" in failure_of(guide_with("return 0", "visited_nodes")).message


@pytest.mark.parametrize("name", ["CVRP", "MDCVRPTW", "PDCVRP", "TSP"])
def test_it_never_allows_what_the_mask_forbids(name):
    task = task_of(name)
    found = rollouts(guide_with("allowed |= True\nreturn 1e300 * (logits < -49).double()"), task)
    assert found.complete.all()
    for row, owner in enumerate(found.owner.tolist()):
        assert task.check(found.instances.to_dict(owner), found.routes(row)) == []


def test_it_steers_and_a_zero_does_not():
    plain = decode(
        NearestPolicy(), CVRP.problem, generate(CVRP.problem, 2, 8, 0), CVRP.mask, starts=4
    )
    assert torch.equal(rollouts(ZERO).tours, plain.tours)
    assert len(rollouts(HOMESICK).routes(0)) == 8 > len(plain.routes(0))


def test_its_state_follows_every_move_in_a_worker_and_here_and_along_a_prefix():
    found = rollouts(COUNTING)
    assert [len(route) for route in found.routes(0)] == [3] * 4
    here = AcceptedGuide(GuideCode(COUNTING, 500, {}), CVRP.problem)
    decoding = Decoding(
        NearestPolicy(), CVRP.problem, found.instances, CVRP.mask, 4, 1, 0, guide=here
    )
    assert torch.equal(decoding.roll_out(0, force_starts=True).tours, found.tours)
    assert torch.equal(decoding.branch(found.tours[:, :5], 0).tours, found.tours)


def test_it_sees_other_units_at_its_own_scale():
    code = guide_with("return 1e6 * is_depot * (route_length - 0.8)", "is_depot, route_length")
    instances = generate(CVRP.problem, 1, 8, seed=0)
    scales = {"distance": float(instances["distance_matrix"].flatten().sort()[0][9:].median())}
    in_metres = instances.rescale("distance", 1024)
    expected = rollouts(code, instances=instances, scales=scales).tours
    assert torch.equal(rollouts(code, instances=in_metres, scales=scales).tours, expected)
    assert len(rollouts(code, instances=in_metres).routes(0)) == 8


def test_an_accepted_guide_with_a_loop_first_runs_in_a_worker(monkeypatch):
    monkeypatch.setattr("masksynth.sandbox.guides.ACCEPTED", Limits(call_seconds=0.2))
    endless = guide_with("while logits.shape[1] < 50:\n    pass\nreturn logits")
    guide = AcceptedGuide(GuideCode(endless, 500, {}), CVRP.problem)
    with pytest.raises(CandidateError, match="the guide ran out of time"):
        decode(
            NearestPolicy(), CVRP.problem, generate(CVRP.problem, 1, 8, 0), CVRP.mask, guide=guide
        )
