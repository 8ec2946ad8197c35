"""What the engine needs to know about the code that it has a model write."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from masksynth.errors import InputError
from masksynth.evolution.log import Author
from masksynth.evolution.prompts import Prompts
from masksynth.evolution.report import Results
from masksynth.evolution.settings import Method
from masksynth.llm.providers.base import Provider


class Evaluation(Protocol):
    """What a task says of a candidate. It is a pydantic model, so that the log can hold it."""

    @property
    def verdict(self) -> str:
        """One word, such as "accepted" or "error", which comparisons count."""

    @property
    def rank(self) -> Any:
        """A sort key that is larger for better candidates."""

    @property
    def counterexample(self) -> str | None:
        """The feedback: what the model is told of its faults."""

    @property
    def sound(self) -> bool:
        """Whether it works, so that bettering it beats starting again."""

    @property
    def grade(self) -> float | None:
        """A sound candidate's score, for charts. The best is 1."""

    @property
    def behaviour(self) -> str | None:
        """Equal for candidates that do the same, of which a population keeps one."""

    @property
    def accepted(self) -> bool:
        """Whether it is good enough, which ends a run without `evolve`."""

    @property
    def flawless(self) -> bool:
        """Whether nothing can beat it, which ends any run."""


VerdictT = TypeVar("VerdictT", bound=Evaluation)


@dataclass(frozen=True)
class Candidate(Generic[VerdictT]):
    """Code with its verdict."""

    number: int  # counts from 1
    code: str
    idea: str
    found_by: Author
    verdict: VerdictT
    query: int | None = None  # of the answer that it came from
    parent: "Candidate[VerdictT] | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Variation:
    """Code that a task made from candidates, without a query."""

    code: str
    found_by: Author
    operator: str  # a short label for reports
    parents: tuple[int, ...]


class NoCode(Exception):
    """A reply holds no candidate. The message says what it lacks."""


class Task(Protocol[VerdictT]):
    """One problem, for one run: how to ask for a candidate, read it and evaluate it.

    A subclass gives the attributes, `read` and `evaluate`. The other methods have defaults.
    Resuming and replaying evaluate recorded replies again, so verdicts must follow from the seed.
    """

    results: ClassVar[Results[Any]]  # how its run folders are read and written
    templates: ClassVar[Mapping[str, str]]  # "task.j2", and any of a strategy's that it rewords
    defaults: ClassVar[Mapping[str, Any]] = {}  # settings in which it differs from the usual
    open_ended: bool = False  # then a run goes on until its budget ends, as with `evolve`
    name: str
    description: str

    def read(self, reply: str) -> str:
        """The code in a reply. Raises `NoCode`."""

    def evaluate(self, code: str) -> VerdictT:
        """Code that fails gets a verdict too. It is a stranger's, so run it in a sandbox."""

    def prompts(self, method: Method) -> Prompts:
        return Prompts({**self.templates, **method.templates}, description=self.description)

    def started(self, seed: int, method: Method) -> AbstractContextManager[None]:
        """Holds what `evaluate` needs. A fault of the problem's is raised here, before a query."""
        return nullcontext()

    def prepare(self, engine: Any) -> None:
        """Get what must come before the strategy, on the run's budget: see `Engine.obtain`."""
        return

    def improve(
        self, candidate: Candidate[VerdictT], others: Sequence[Candidate[VerdictT]]
    ) -> Variation | None:
        """Better a new candidate without a query."""
        return None

    def own_strategies(self) -> Mapping[str, Callable[[Any], None]]:
        """Each `strategy(engine)` that fits this task alone. "search" serves `--llm search`."""
        return {}

    def control(self, seed: int) -> Provider:
        """What answers for `--llm random`."""
        raise InputError(f"{self.name}: has no random control; name a model")

    def to_data(self) -> dict[str, Any]:
        """The problem as JSON values, for the log."""
        return {"name": self.name, "description": self.description}

    def check_same_as(self, data: dict[str, Any]) -> None:
        """Raise `InputError` unless the run to resume, which logged `data`, had this problem."""
        if data != self.to_data():
            raise InputError(f"{self.name}: differs from the run to resume; choose another --out")
