"""A faulty candidate fails with a reason, and costs nothing but itself."""

import sys

import pytest
import torch

from masksynth.sandbox import CandidateError, Limits, Sandbox
from masksynth.sandbox.compiler import MAX_CODE_CHARACTERS


def failure(box, bench, code):
    with pytest.raises(CandidateError) as caught:
        bench.answer(box, code)
    assert torch.equal(bench.answer(box, bench.code()), bench.right), "the next one is judged"
    return caught.value


@pytest.mark.parametrize(
    "body",
    [
        "while True:\n    pass",
        "while True:\n    try:\n        sum(range(10**12))\n    except Exception:\n        pass",
        "x = torch.ones(4000, 4000)\nx @ x @ x @ x @ x @ x",
    ],
)
def test_endless_work_is_a_timeout(bench, body):
    with Sandbox(Limits(call_seconds=0.3)) as box:
        assert failure(box, bench, bench.code(body)).verdict == "timeout"


def test_a_large_constant_table_is_no_timeout(bench):
    code = bench.code("", "TABLE = torch.linspace(0, 1, 3_000_000)")
    with Sandbox(Limits(call_seconds=0.5)) as box:
        assert torch.equal(bench.answer(box, code), bench.right)


def test_an_endless_top_level_is_a_timeout(bench):
    with Sandbox(Limits(call_seconds=0.3)) as box:
        assert failure(box, bench, bench.code(top="while True: pass")).verdict == "timeout"


def test_many_slow_calls_use_up_the_total(bench):
    with Sandbox(Limits(total_seconds=0.5)) as box:
        mask = box.load(bench.code("sum(range(10**6))"), bench.problem)
        mask.at_prefixes(*bench.group)
        with pytest.raises(CandidateError, match="out of time"):
            [mask.at_prefixes(*bench.group) for _ in range(10_000)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
@pytest.mark.parametrize("body", ["torch.ones(10**9)", "[0] * 10**9"])
def test_a_huge_allocation_fails(box, bench, body):
    error = failure(box, bench, bench.code(body))
    assert error.verdict == "error"
    assert "more memory" in error.message


@pytest.mark.parametrize(
    "body",
    [
        "open({path!r}, 'w')",
        "torch.save(visited, {path!r})",
        "visited.numpy().tofile({path!r})",
        "torch.from_file({path!r}, shared=True, size=1)",
        "try:\n    open({path!r}, 'w')\nexcept Exception:\n    pass",
        "if False:\n    torch.save(visited, {path!r})",
        "def helper(x: open({path!r}, 'w')): pass",
        "import os\nos.environ",
        "import socket",
        "import numpy as np",
        "import torch.hub",
        "from torch import load",
        "from . import torch",
        "__import__('os')",
        "eval('1')",
        "getattr(torch, 'save')",
        "visited.__class__",
        "torch._C",
        "'{{0.__class__}}'.format(visited)",
        "'{{0:{{0.__class__}}}}'.format(visited)",
        "(x for x in ()).gi_frame",
        "torch.sum = None",
        "demands.as_strided((9,), (10**9,))",
        "torch.Tensor(cdata=1)",
        "class Sneaky: pass",
    ],
)
def test_files_network_environment_and_imports_are_out_of_reach(box, bench, tmp_path, body):
    with pytest.raises(CandidateError) as caught:
        box.load(bench.code(body.format(path=str(tmp_path / "written"))), bench.problem)
    assert caught.value.verdict == "refused"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("body", "top", "verdict", "reason"),
    [
        ("return demands", "", "error", "dtype torch.float64"),
        ("return ~visited[:, 1:]", "", "error", "[3, 8] where [batch, nodes] is [3, 9]"),
        ("return", "", "error", "returned None"),
        ("return visited.tolist()", "", "error", "returned a list"),
        ("return ~visited[:1]", "", "error", "batch of one"),
        ("if current_capacity > 0: pass", "", "error", "batch of one"),
        ("return torch.rand(visited.shape) < 0.5", "", "refused", "random"),
        ("", "import random", "refused", "random"),
        ("", "import os", "refused", "importing `os`"),
        ("calls.append(1)", "calls = []", "error", "keeps state between calls, in `calls`"),
        ("global n\nn += 1", "n = 0", "error", "keeps state between calls, in `n`"),
        ("global last\nlast = visited", "", "error", "keeps state between calls, in `last`"),
        ("seen.add_(1)", "seen = torch.zeros(1)", "error", "keeps state"),
        ("seen.data[1, 2] = 1", "seen = torch.zeros(3, 2).T", "error", "keeps state"),
        ("seen.add_(1)", "seen = torch.tensor(0, dtype=torch.bfloat16)", "error", "keeps state"),
        ("seen[1] += 1", "seen = [0, 0]", "error", "keeps state"),
        ("note()", "def note(log=[]): log.append(1)", "error", "keeps state"),
        ("next(ticks)", "ticks = iter(range(99))", "error", "keeps state"),
        ("mask_illegal_nodes.calls = 1", "", "refused", "state between calls"),
        ("visited.sizee()", "", "error", "did you mean `.size`"),
        ("x = 1\ny = x / 0", "", "error", "line 4, `y = x / 0`: ZeroDivisionError"),
        ("f()", "def f(): f()", "error", "RecursionError"),
        ("", "missing + 1", "error", "line 1, `missing + 1`: NameError"),
        ("return (", "", "error", "SyntaxError"),
        ("", "break", "error", "SyntaxError"),
        ("", "x = " + "-" * 9000 + "1", "refused", "nested too deeply"),
        ("", "#" * MAX_CODE_CHARACTERS, "refused", "characters long"),
    ],
    ids=lambda value: value[:30],
)
def test_the_message_says_why(box, bench, body, top, verdict, reason):
    error = failure(box, bench, bench.code(body, top))
    assert error.verdict == verdict
    assert reason in error.message


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def mask(visited): pass", "no function called `mask_illegal_nodes`"),
        ("def mask_illegal_nodes(demand): pass", "did you mean `demands`"),
        ("\0", "null bytes"),
    ],
)
def test_a_wrong_definition_is_named(box, bench, code, reason):
    assert reason in failure(box, bench, code).message


def test_a_long_message_is_cut(box, bench):
    assert len(failure(box, bench, bench.code("raise ValueError('é' * 10**6)")).message) <= 2000


@pytest.mark.parametrize("field", ["call_seconds", "total_seconds", "memory_bytes"])
def test_limits_must_be_positive(field):
    with pytest.raises(ValueError, match="positive"):
        Limits(**{field: 0})


def test_a_failing_variation_does_not_cost_the_others(box, bench):
    codes = [bench.code("return demands"), "import os", bench.code()]
    *failed, last = box.load(bench.code(), bench.problem).screen(codes, [bench.group] * 2)
    assert failed == [None, None]
    assert torch.equal(last, bench.right.flatten().repeat(2))
