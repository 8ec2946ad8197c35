"""Code as models write it must run, or a comparison blames the model for the sandbox's fault."""

import pytest
import torch

from masksynth.sandbox import allowed

BODIES = [
    "ok = ~visited\nok[:, 0] &= ~at_depot[:, 0]\nreturn ok",
    "ok: torch.Tensor = ~visited\n_rows, _ = ok.shape\nreturn ok",
    '"""A docstring with a stray \\d."""\nprint("shape", visited.shape, f"{demands}", end="")',
    "assert min(1, 2) + max([1, 2]) + sum(range(3)) == 6 and any([0, 1]) and all([1])",
    "print('{} of {:.2f}'.format(1, 2.0), '%d' % 3, visited.is_cuda)",
    "open, close = demands.min(), demands.max()\nassert open <= close",
    "ok = torch.ones(visited.size(), dtype=torch.bool, device=visited.device)\n"
    "ok.masked_fill_(visited, False)\nreturn ok",
    "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\n"
    "return (~visited).to(device)",
    "rows = [[not seen for seen in row] for row in visited.tolist()]\nreturn torch.tensor(rows)",
    "ok = torch.zeros_like(visited)\nfor b, row in enumerate(visited):\n"
    "    for i in range(len(row)):\n        ok[b, i] = not row[i].item()\nreturn ok",
    "with torch.no_grad():\n    x = torch.where(visited, float('inf'), 0.0)\nreturn x < math.inf",
    "values, _ = torch.max(demands, dim=1, keepdim=True)\nassert (demands <= values).all()",
    "try:\n    demands[99]\nexcept IndexError:\n    pass",
    "total = 0\ndef count():\n    nonlocal total\n    total += 1\ncount()",
    "x = demands[:, :, None].expand(-1, -1, 2)\ntorch.cdist(x, x) + torch.norm(x) + x @ x.mT\n"
    "torch.linalg.norm(x, dim=-1), torch.einsum('bij->b', x), demands.unique(), x.split(1)\n"
    "torch.meshgrid(demands[0], demands[1]), torch.isin(demands, demands[0]), x.topk(1)\n"
    "torch.tensordot(x, x, 3), torch.cartesian_prod(demands[0], demands[1]), x.flip(0)\n"
    "torch.atleast_2d(x), torch.broadcast_tensors(x, x), x.unique_consecutive(), 1 / x, 2**x\n"
    "x.unflatten(2, (1, 2)), x.clone().scatter_reduce_(0, x.long() * 0, x, 'amax'), 1 - x\n"
    "torch.Tensor([1]), torch.LongTensor([1]), torch.finfo(x.dtype).eps, repr(x), x.new_ones(2)",
]
TOPS = [
    "import torch\nimport math\nfrom torch import Tensor\nfrom math import inf",
    "from __future__ import annotations\nfrom typing import Optional, Tuple",
    "import torch.nn as nn\nimport torch.nn.functional as F\nONE = F.one_hot(torch.arange(3))",
    "from torch.nn import functional\nimport torch.nn.functional\nδ = functional.pad",
    "from typing import List, Optional\nEPS: float = 1e-6\n"
    "def _helper(x: Optional[torch.Tensor], *rest, **more) -> List['int']:\n    return x",
    "if __name__ == '__main__':\n    print(mask_illegal_nodes(torch.rand(3)))",
    "@torch.no_grad()",
]


@pytest.mark.parametrize("body", BODIES)
def test_ordinary_bodies_run(box, bench, body):
    assert torch.equal(bench.answer(box, bench.code(body)), bench.right)


@pytest.mark.parametrize("top", TOPS)
def test_ordinary_top_levels_run(box, bench, top):
    assert torch.equal(bench.answer(box, bench.code(top=top)), bench.right)


def test_crlf_source_runs(box, bench):
    assert torch.equal(bench.answer(box, bench.code().replace("\n", "\r\n")), bench.right)


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        ("demands, visited", ("demands", "visited")),
        ("visited, eps=1e-6, *, capacity=None", ("visited", "capacity")),
        ("visited, **unused", ("visited",)),
    ],
)
def test_only_declared_arguments_are_passed(box, bench, signature, expected):
    mask = box.load(f"def mask_illegal_nodes({signature}): return ~visited", bench.problem)
    assert mask.arguments == expected
    assert torch.equal(mask.at_prefixes(*bench.group), bench.right)


def test_a_mask_that_reads_its_keywords_gets_them_all(box, bench):
    code = "def mask_illegal_nodes(**state): return ~state['visited']"
    assert torch.equal(bench.answer(box, code), bench.right)


def test_every_allowed_operation_exists():
    real = {name.rstrip("_") for name in (*dir(torch), *dir(torch.Tensor))}
    assert real >= allowed.OPERATIONS
