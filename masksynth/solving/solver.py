"""From instances to checked routes: find the mask, construct with the policy, then improve."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Self

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError, NoMaskError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.rounding import Rounding
from masksynth.sandbox import CandidateError
from masksynth.solving import DEFAULT_TIME_LIMIT
from masksynth.solving.inputs import (
    InstanceSource,
    check_time_limit,
    open_instance,
    open_weights,
    spec_of,
)
from masksynth.solving.result import DEAD_END, Result
from masksynth.solving.servable import refuse_unservable, refuse_unservable_by_user_rule
from masksynth.solving.small_limits import construct_at_any_scale
from masksynth.solving.tasks import Tasks
from masksynth.specs import Spec, load_spec
from masksynth.specs.checking import objective
from urs_core.decoding.construct import Solution
from urs_core.decoding.policy import Policy
from urs_core.decoding.task import Task
from urs_core.improve import improve

# On a CPU, batches are no faster, and alone a file gives the same routes wherever it is listed.
FILES_PER_BATCH = {"cpu": 1, "cuda": 128}


class Solver:
    """Keeps the policy and the masks from one instance to the next. Use it in a `with` block.

    `report` is told, in words, of slow steps such as a search for a mask.
    """

    def __init__(
        self,
        spec: str | Path | Spec | None = None,
        *,
        mask: str | Path | None = None,
        weights: str | Path = "urs",
        rounding: Rounding | str | None = None,
        device: str = "auto",
        seed: int = 0,
        report: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.device = chosen_device(device)
        self._spec = None if spec is None else load_spec(spec)
        self._mask, self._weights, self._rounding, self._seed = mask, weights, rounding, seed
        self._tasks = Tasks(mask, report)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tasks.close()

    @cached_property
    def _policy(self) -> Policy:
        return open_weights(self._weights, self.device)

    def solve_each(
        self, sources: Sequence[InstanceSource], time_limit: float = DEFAULT_TIME_LIMIT
    ) -> Iterator[Result | InputError]:
        """One outcome per source, in order and as each is ready. A bad one stops no other."""
        check_time_limit(time_limit)
        size = FILES_PER_BATCH[self.device.type]
        for first in range(0, len(sources), size):
            opened = [self._try_open(source) for source in sources[first : first + size]]
            for _, group in groupby(opened, key=_batch_key):
                yield from self._solve_batch(list(group), time_limit)

    def open(self, source: InstanceSource) -> InstanceFile:
        """Read an instance, and refuse it if some customer cannot be served."""
        file = open_instance(source, self._spec, self._rounding)
        refuse_unservable(file)
        return file

    def prepare(self, file: InstanceFile) -> tuple[Task, Policy]:
        """The file's task and the policy. The first call may search for a mask."""
        policy = self._policy
        with self._blaming(file):
            return self._tasks.get(spec_of(file, self._spec), file.euclidean), policy

    def construct(self, files: Sequence[InstanceFile]) -> list[list[Solution]]:
        """For each of some files of one problem, the policy's checked solutions, best first."""
        task, policy = self.prepare(files[0])
        instances = [file.instance for file in files]
        with self._blaming(files[0]):
            return construct_at_any_scale(task, policy, instances, self._seed, self.device)

    def improve(self, file: InstanceFile, solutions: list[Solution], time_limit: float) -> Result:
        spec = spec_of(file, self._spec)
        if not any(solution.feasible for solution in solutions):
            refuse_unservable_by_user_rule(file, spec)
        task, policy = self.prepare(file)
        with self._blaming(file):
            outcome = improve(
                task,
                policy,
                file.instance,
                solutions,
                time_limit,
                seed=self._seed,
                device=self.device,
            )
        return _checked(file, spec, outcome.best, outcome.interrupted)

    def _try_open(self, source: InstanceSource) -> InstanceFile | InputError:
        try:
            return self.open(source)
        except InputError as error:
            return error

    def _solve_batch(
        self, batch: list[InstanceFile | InputError], time_limit: float
    ) -> Iterator[Result | InputError]:
        files = [file for file in batch if isinstance(file, InstanceFile)]
        if not files:
            yield from (error for error in batch if isinstance(error, InputError))
            return
        try:
            constructed = self.construct(files)
        except InputError as error:
            yield from [error] * len(files)
            return
        except NoMaskError as failure:
            yield from (Result(file, [], None, (str(failure),)) for file in files)
            return
        for file, solutions in zip(files, constructed, strict=True):
            try:
                yield self.improve(file, solutions, time_limit)
            except InputError as error:
                yield error

    @contextmanager
    def _blaming(self, file: InstanceFile) -> Iterator[None]:
        try:
            yield
        except CandidateError as failure:
            self._tasks.close()  # its worker is gone, so the next file gets a new one
            mask = self._mask or "the cached mask"
            raise InputError(f"{mask}: {failure.verdict}, on {file.source}: {failure}") from None


def solve(
    instance: InstanceSource,
    spec: str | Path | Spec | None = None,
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
    mask: str | Path | None = None,
    weights: str | Path = "urs",
    rounding: Rounding | str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Result:
    """Route one instance: a file, or the object that a JSON file holds.

    `spec` overrides its variant. The mask comes from the cache, or is found by search, unless
    `mask` names a Python file. `time_limit` is the seconds of improvement after construction.
    Raises InputError for bad input, which includes a customer whom no trip can serve.
    """
    with Solver(
        spec, mask=mask, weights=weights, rounding=rounding, device=device, seed=seed
    ) as solver:
        (outcome,) = solver.solve_each([instance], time_limit)
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _batch_key(opened: InstanceFile | InputError) -> object:
    return (opened.problem, opened.euclidean) if isinstance(opened, InstanceFile) else None


def _checked(file: InstanceFile, spec: Spec, best: Solution | None, interrupted: bool) -> Result:
    """The verdict and the objective come from the checkers, whatever the solver believes."""
    if best is None:
        return Result(file, [], None, (DEAD_END,), None, file.notes, interrupted)
    if violations := spec.check(file.instance, best.routes):
        return Result(file, [], None, tuple(violations), best.routes, file.notes, interrupted)
    value = objective(file.problem, file.instance, best.routes)
    return Result(file, best.routes, value, notes=file.notes, interrupted=interrupted)
