import pytest
import torch

from urs_core.policies.simd import calls, maths, store
from urs_core.policies.simd.calls import Call, Compiled
from urs_core.policies.simd.function import Function
from urs_core.policies.simd.products import Term, by_rows, multiply
from urs_core.policies.simd.values import LANES

AROUND_ZERO = torch.linspace(-70, 70, 100 * LANES)


@pytest.mark.parametrize(
    ("name", "reference", "values", "atol"),
    [
        ("exp", torch.exp, AROUND_ZERO, 0),
        ("exp", torch.exp, torch.full((LANES,), -1e9), 0),
        ("log", torch.log, torch.logspace(-35, 35, 100 * LANES), 1e-7),
        ("tanh", torch.tanh, AROUND_ZERO * 3, 2e-7),
        ("sigmoid", torch.sigmoid, AROUND_ZERO, 0),
        ("softplus", torch.nn.functional.softplus, AROUND_ZERO * 3, 2e-7),
    ],
)
def test_functions_are_good_to_a_millionth(name, reference, values, atol):
    f, out = Function(), torch.zeros_like(values)
    for at in f.loop(len(values), LANES):
        f.tensor("out")[at] = getattr(maths, name)(f.tensor("values").lanes(at))
    Call(Compiled(f.machine_code()), [{"values": values, "out": out}])()
    assert torch.allclose(out.double(), reference(values.double()), rtol=1e-6, atol=atol)


@pytest.mark.parametrize(("rows", "columns"), [(1, 16), (8, 64), (11, 32), (23, 48)])
def test_a_product_is_that_of_torch(rows, columns):
    torch.manual_seed(0)
    f, left, right = Function(), torch.randn(rows, 5), torch.randn(columns, 5).T
    out = torch.zeros(rows, columns)
    term = Term(by_rows(f.tensor("left"), 5), f.tensor("right"), 5)
    multiply(f, f.tensor("out"), (rows, columns), [term], relu=True)
    Call(Compiled(f.machine_code()), [{"left": left, "right": right, "out": out}])()
    assert torch.allclose(out, (left @ right).relu(), atol=1e-5)


def test_a_value_cannot_steer_python():
    with pytest.raises(TypeError, match="not known until"):
        bool(Function().index(1) > 0)


@pytest.mark.parametrize("with_threads", [True, False])
def test_every_part_runs_once(monkeypatch, with_threads):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    if not with_threads:
        monkeypatch.setattr(calls, "_on_torch_threads", None)
    f, runs = Function(), torch.zeros(7, dtype=torch.long)
    f.tensor("runs", torch.int64)[f.integer("part")] += 1
    call = Call(Compiled(f.machine_code()), [{"part": part} for part in range(7)])
    call.take({"runs": runs})
    call()
    call()
    assert runs.tolist() == [2] * 7


def test_stored_code_is_made_again_when_it_is_damaged_or_outdated(monkeypatch, tmp_path):
    monkeypatch.setattr(store, "FOLDER", tmp_path / "kept")
    monkeypatch.setattr(store, "_SOURCES", tmp_path)
    assert store.stored("step", lambda: b"first") == b"first"
    assert store.stored("step", lambda: b"second") == b"first"
    [file] = store.FOLDER.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert store.stored("step", lambda: b"mended") == b"mended"
    (tmp_path / "edited.py").write_text("x = 1")
    assert store.stored("step", lambda: b"newer") == b"newer"
    assert store.stored("another", lambda: b"other") == b"other"


def test_code_that_cannot_be_stored_is_still_given(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(store, "FOLDER", tmp_path / "file" / "kept")
    assert store.stored("step", lambda: b"code") == b"code"
