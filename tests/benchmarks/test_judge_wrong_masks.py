import sys
from pathlib import Path

from benchmarks import judge_wrong_masks

FIRST = Path(judge_wrong_masks.__file__).parent / "wrong_masks" / "first.md"


def test_it_counts_the_masks_that_get_through(monkeypatch, capsys):
    assert len(judge_wrong_masks.read_masks(FIRST)) == 32
    monkeypatch.setattr(sys, "argv", ["", str(FIRST), "negative_coordinates", "whole_pallets"])
    judge_wrong_masks.main()
    printed = capsys.readouterr().out
    assert "With half pallets" in printed
    assert printed.endswith("refused: 1; got through: 1\n")
