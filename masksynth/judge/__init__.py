"""Deciding whether a mask allows exactly the moves that a spec's checkers allow."""

from masksynth.judge.judge import Judge, verify
from masksynth.judge.label_store import LabelStore
from masksynth.judge.labels import LabelledMoves, MoveGroup
from masksynth.judge.verdict import Verdict, Witness

__all__ = ["Judge", "LabelStore", "LabelledMoves", "MoveGroup", "Verdict", "Witness", "verify"]
