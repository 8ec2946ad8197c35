"""A rule's checker, as a task of the engine."""

from collections.abc import Callable
from typing import Any, ClassVar

from masksynth.drafts import replies
from masksynth.drafts.answers import Entry
from masksynth.drafts.dialogue import Dialogue, SentenceAdded, Settled, User
from masksynth.drafts.drafting import Drafting, GaveUp, Impossible, verdict_of
from masksynth.drafts.like import Like
from masksynth.drafts.results import DRAFT_RESULTS, DraftVerdict
from masksynth.errors import InputError
from masksynth.evolution.engine import Engine
from masksynth.evolution.prompts import packaged
from masksynth.evolution.registry import BY_QUESTIONS
from masksynth.evolution.task import NoCode, Task


class DraftTask(Task[DraftVerdict]):
    """After a run it holds what was `settled`, or else perhaps the `failure`."""

    results = DRAFT_RESULTS
    templates = packaged("drafts")
    defaults: ClassVar = {"strategy": BY_QUESTIONS, "max_queries": 12}

    def __init__(
        self, name: str, description: str, base: str | None, like: Like | None, user: User
    ) -> None:
        self.name, self.description = name, description
        self._base, self._like, self._user = base, like, user
        self.settled: Settled | None = None
        self.failure: GaveUp | Impossible | None = None

    def read(self, reply: str) -> str:
        main, _ = replies.readings(reply)
        if main is None:
            raise NoCode("the reply defines neither check nor cost")
        return main.code

    def evaluate(self, code: str) -> DraftVerdict:
        assert self._drafting.setting is not None
        return verdict_of(self._drafting.setting, code)

    def own_strategies(self) -> dict[str, Callable[[Engine], None]]:
        return {BY_QUESTIONS: self._by_questions}

    def to_data(self) -> dict[str, Any]:
        told = self._like.told(self.description) if self._like else {"columns": []}
        columns = [column["name"] for column in told["columns"]]
        return {
            "version": 1,
            "description": self.description,
            "base": self._base,
            "columns": columns,
        }

    def check_same_as(self, data: dict[str, Any]) -> None:
        if differing := [key for key, value in self.to_data().items() if data.get(key) != value]:
            raise InputError(
                f"the draft to resume had another {differing[0]}; give the same sentence and "
                "files, or choose another --out"
            )

    def _by_questions(self, engine: Engine) -> None:
        description, earlier = self.description, list[Entry]()
        while True:
            drafting = self._drafting = Drafting(engine, description, self._base, self._like)
            dialogue = Dialogue(engine, drafting, description, self._user, earlier)
            try:
                self.settled, draft = dialogue.settle()
            except SentenceAdded as added:
                description = f"{description.rstrip('.')}. {added}"
                earlier = [each.entry for each in dialogue.heard if each.entry.is_answered]
                continue
            except (GaveUp, Impossible) as failure:
                self.failure = failure
            else:
                engine.reconsider(draft.candidate, DraftVerdict(verdict="accepted"))
            finally:
                drafting.close()
            return
