"""How the engine reads and writes the folder of a drafted checker."""

from pydantic import BaseModel, ConfigDict

from masksynth.evolution.report import Results
from masksynth.evolution.summary import Summary

_RANKS = {"runs": 1, "accepted": 2}


class DraftVerdict(BaseModel):
    """A draft "runs" or fails. The one that is left after the questions is "accepted"."""

    model_config = ConfigDict(frozen=True)

    verdict: str
    counterexample: str | None = None
    grade: None = None
    behaviour: None = None

    @property
    def rank(self) -> int:
        return _RANKS.get(self.verdict, 0)

    @property
    def sound(self) -> bool:
        return self.verdict in _RANKS

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def flawless(self) -> bool:
        return self.accepted


DRAFT_RESULTS = Results("checker", DraftVerdict, Summary)
