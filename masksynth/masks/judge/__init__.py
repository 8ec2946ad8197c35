"""Deciding whether a mask allows exactly the moves that a spec's checkers allow."""

from masksynth.masks.judge.judge import Judge, verify
from masksynth.masks.judge.label_store import LabelStore
from masksynth.masks.judge.labels import LabelledMoves, MoveGroup
from masksynth.masks.judge.verdict import Verdict, Witness

__all__ = ["Judge", "LabelStore", "LabelledMoves", "MoveGroup", "Verdict", "Witness", "verify"]
