"""What a plug-in strategy works with: a small, stable face on the private engine."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from masksynth._util.entry_points import error_in_words
from masksynth.errors import InputError, ProviderError
from masksynth.evolution.engine import Answer, Engine
from masksynth.evolution.queries import Finished, Prompt
from masksynth.evolution.task import Candidate
from masksynth.llm.providers.base import storable


class _RunOver(BaseException):
    """Carries the end of a run through a strategy, past any `except Exception` in it."""

    def __init__(self, ending: Exception) -> None:
        self.ending = ending


class Session:
    """One run, as a strategy sees it.

    A strategy is a function `strategy(session)` that loops. The session pays, records and judges,
    and leaves the loop once a candidate is accepted or the budget is spent. A strategy must draw
    only from `rng` and read no clock, since resuming and replaying run it on recorded replies.

    Attributes:
        rng: Seeded by the run's seed.
        population: The value of `--population`.
        feedback: False if counterexamples are not to be shown to the model.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.rng: random.Random = engine.rng
        self.population: int = engine.method.population
        self.feedback: bool = engine.method.feedback

    @property
    def task(self) -> str:
        """The problem and the function's signature in words, as `--prompt` has them put."""
        return self.render("task")

    def render(self, template: str, **values: object) -> str:
        """Fill a packaged prompt template, such as "i1", or the user's own of that name."""
        with _ending_the_run():
            return self._engine.prompts.render(template, **values)

    def ask(self, prompt: str, *, operator: str = "ask") -> str:
        """Spend a query on words. Returns the reply, without the model's `<think>` drafts."""
        return self._answer(prompt, operator, ()).text

    def propose(
        self, prompt: str, *, operator: str = "propose", parents: Sequence[Candidate] = ()
    ) -> Candidate | None:
        """Spend a query on a candidate, and have it judged.

        Args:
            prompt: What is sent.
            operator: A short label for this kind of step, which reports show.
            parents: The candidates that the prompt shows, for the lineage.

        Returns:
            The candidate, or with `--repair` its repair if that is better. Code that was seen
            before gives the earlier candidate, and a reply without code gives None.
        """
        answer = self._answer(prompt, operator, parents)
        with _ending_the_run():
            candidates = self._engine.evaluate(answer, parents)
        return max(candidates, key=lambda candidate: candidate.verdict.rank, default=None)

    def _answer(self, prompt: str, operator: str, parents: Sequence[Candidate]) -> Answer:
        if not (isinstance(prompt, str) and isinstance(operator, str)):
            raise TypeError("the prompt and the operator must be strings")
        asked = Prompt(storable(prompt), storable(operator), tuple(p.number for p in parents))
        with _ending_the_run():
            return self._engine.ask(asked)


def run_strategy(name: str, strategy: Callable[[Session], None], engine: Engine) -> None:
    """Run a plug-in strategy. A fault in it counts as a provider's: it stops its own runs alone."""
    try:
        strategy(Session(engine))
    except _RunOver as over:
        raise over.ending from None
    except (Exception, SystemExit) as error:
        failure = f"the strategy {name} raised {error_in_words(error)}"
        raise ProviderError(storable(failure)) from None


@contextmanager
def _ending_the_run() -> Iterator[None]:
    try:
        yield
    except (Finished, ProviderError, InputError) as ending:
        raise _RunOver(ending) from None
