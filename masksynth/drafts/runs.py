"""`masksynth.draft`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from masksynth._util import folders
from masksynth._util.text import printable
from masksynth.drafts.answers import QUESTIONS_FILE, Question, read_entries
from masksynth.drafts.dialogue import AnswerFunction, PriceFunction, User
from masksynth.drafts.drafting import Impossible
from masksynth.drafts.like import Like
from masksynth.drafts.spec_file import SPEC_FILE, refuse_if_edited, solve_options, write_spec
from masksynth.drafts.task import DraftTask
from masksynth.errors import InputError
from masksynth.evolution.keywords import BudgetKeywords, ModelKeywords, with_keywords
from masksynth.evolution.log import EVENTS_FILE, Event
from masksynth.evolution.report import STOP_IN_WORDS
from masksynth.evolution.runs import run_task
from masksynth.evolution.summary import Summary
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.text import quoted
from masksynth.llm.names import RANDOM, REPLAY, SEARCH, default_llm, parse_model
from masksynth.specs.schema import MAX_DESCRIPTION
from urs_core.problem.variants import variant


class DraftKeywords(ModelKeywords, BudgetKeywords, total=False):
    concurrency: int
    templates: str | Path | Mapping[str, str]


@dataclass(frozen=True)
class DraftResult:
    """What `draft` returns.

    Attributes:
        spec: The path of the spec, or None if the rule is not settled.
        questions: Those that were asked, with their answers, and then those that are open.
        reason: Why it is not settled.
        notes: What else the user should hear of.
        options: Those that `solve` needs for the sheet, as words of a command line.
    """

    spec: Path | None
    questions: list[Question]
    folder: Path
    summary: Summary
    code: str | None = None
    reason: str | None = None
    notes: Sequence[str] = ()
    options: Sequence[str] = ()

    @property
    def settled(self) -> bool:
        return self.spec is not None


@with_keywords
def draft(
    description: str,
    *,
    base: str | None = None,
    like: str | Path | None = None,
    vehicles: str | Path | None = None,
    answer: AnswerFunction | None = None,
    charge: PriceFunction | None = None,
    answers: str | Path | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    seed: int | None = None,
    speed: float | None = None,
    distance_matrix: str | Path | None = None,
    duration_matrix: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    carry: Sequence[str] | None = None,
    on_event: Callable[[Event], None] | None = None,
    **settings: Unpack[DraftKeywords],
) -> DraftResult:
    """Have a model write checkers for a rule, ask where they differ, and write the spec.

    The model's and the budget's keywords are those of `run`, and `max_queries` is 12. The
    keywords for a sheet are those of `solve`.

    Args:
        description: The rule, in a few sentences.
        base: The variant that it adds to [that of `like`, else the model's choice].
        like: An instance or a sheet of orders. No row of it goes to the model.
        vehicles: The fleet's sheet, with `like`.
        answer: Called with each question. It returns whether the plan is allowed, None for "I
            don't know", or a sentence to add to the rule [None: nobody is asked].
        charge: The same where drafts differ on a price. It returns what the plan costs extra.
        answers: A `questions.yaml` that has been filled in. If `out` holds its run, that goes on.
        out: The folder for the spec, the answers and the log [a new one in `runs/`].
        resume: Go on in `out`, paying for no reply again and asking for no answer again.
        seed: Seeds the plans that are asked about [0].
        on_event: Called with each event once it is in the log.

    Returns:
        The spec's path, if the rule is settled, and the questions. Drafts that differ are no error.

    Raises:
        InputError: A keyword or a file is wrong, no checker can express the rule, or the rule
            needs a column that the file lacks.
        ProviderError: The model or function failed. Every reply and answer is in the folder.
    """
    description = _checked(description)
    companions = Companions(vehicles, speed, distance_matrix, duration_matrix, columns, carry)
    if like is None and any(vars(companions).values()):
        raise InputError("--vehicles and the other options of a sheet go with --like ORDERS.csv")
    if like is not None and base is not None:
        raise InputError("give --base or --like, not both: the file gives the base")
    for name, function in {"answer": answer, "charge": charge}.items():
        if not (function is None or callable(function)):
            raise InputError(f"{name} is {quoted(function)}; give a function of a question")
    sample = None if like is None else Like(like, companions)
    if not out and answers and (Path(answers).parent / EVENTS_FILE).is_file():
        out = Path(answers).parent
    folder = Path(out) if out else _usual_folder(resume)
    has_run = (folder / EVENTS_FILE).is_file()
    resume = resume or (answers is not None and has_run)
    _refuse_unless_a_model(settings.get("llm", None if has_run else default_llm()))
    stored = [folder / QUESTIONS_FILE] * resume
    if not (answer or answers or has_run):
        stored += _replayed_answers(settings.get("llm"))
    paths = [path for path in stored if path.is_file()] + ([Path(answers)] if answers else [])
    user = User(answer, charge, read_entries(paths), folder)
    if resume:
        refuse_if_edited(folder)
    name = folders.slug(folder.resolve().name) if out else "draft"
    task = DraftTask(name, description, sample.base if sample else _base(base), sample, user)
    _, record = run_task(task, settings, seed=seed, out=folder, resume=resume, on_event=on_event)
    summary = Summary.of(record)
    if isinstance(task.failure, Impossible):
        raise InputError(str(task.failure))
    if (settled := task.settled) is None:
        (folder / SPEC_FILE).unlink(missing_ok=True)
        reason = str(task.failure or STOP_IN_WORDS[summary.stop])
        return DraftResult(None, user.questions, folder, summary, reason=reason)
    user.save()
    path = write_spec(folder, name, settled)
    options, notes = solve_options(settled)
    notes = [*settled.notes, *notes]
    return DraftResult(path, user.questions, folder, summary, settled.code, None, notes, options)


def _checked(description: str) -> str:
    if not isinstance(description, str) or not description.strip():
        raise InputError('give the rule in words, as in "Food and chemicals never share a trip."')
    if len(description) > MAX_DESCRIPTION:
        raise InputError(
            f"the rule has {len(description):,} characters, and the most is {MAX_DESCRIPTION:,}"
        )
    return printable(" ".join(description.split()))


def _base(name: str | None) -> str | None:
    try:
        if name is not None:
            variant(name)
    except ValueError as error:
        raise InputError(f"--base: {error}") from None
    return name and name.strip().lower()


def _usual_folder(resume: bool) -> Path:
    with folders.claim(None, "draft", resume, EVENTS_FILE) as folder:
        return folder


def _refuse_unless_a_model(llm: object) -> None:
    if isinstance(llm, str) and parse_model(llm).provider in (SEARCH, RANDOM):
        raise InputError("only a model can read a sentence; name one, as in --llm anthropic:NAME")


def _replayed_answers(llm: object) -> list[Path]:
    """With nobody to ask, a replay also takes the stored run's answers."""
    model = parse_model(llm) if isinstance(llm, str) else None
    return [Path(model.name) / QUESTIONS_FILE] if model and model.provider == REPLAY else []
