import runpy
import sys
from pathlib import Path

from masksynth.masks.judge import Verdict
from urs_core.weights import load_policy

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "fine_tuning.py"


def test_it_runs_at_a_tiny_size(tmp_path, monkeypatch, capsys):
    # The suite's own tests judge its reference masks.
    monkeypatch.setattr("masksynth.masks.accepted.verify", lambda *_: Verdict(verdict="accepted"))
    task = "second_capacity_1_s0"
    sizes = ["--minutes=1e-6", "--instances=1", "--customers=6", "--reference-seconds=0.05"]
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, f"--out={tmp_path}", "--tasks", task, *sizes])
    runpy.run_path(str(SCRIPT))["main"]()
    assert f"| {task} | ocvrp | 1 |" in capsys.readouterr().out
    assert load_policy(tmp_path / task / "weights.safetensors").settings.own_inputs
