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
from masksynth.solving.unsupported import refuse_unsupported
from masksynth.specs import Spec, load_spec
from masksynth.specs.checking import objective
from urs_core.decoding.construct import Solution
from urs_core.decoding.policy import Policy
from urs_core.decoding.task import Task
from urs_core.improve import improve
from urs_core.instances.plain import Routes

# On a CPU, batches are no faster, and alone a file gives the same routes wherever it is listed.
FILES_PER_BATCH = {"cpu": 1, "cuda": 128}


class Solver:
    """Solves instances one after another, loading the policy and each mask only once.

    Use it in a `with` block. The arguments are those of `solve`, and `report`, which is given a
    sentence about each slow step, such as a search for a mask. `on_better` is given each checked
    solution that beats those before it, while its instance is being solved.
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
        on_better: Callable[[InstanceFile, Routes], None] = lambda file, routes: None,
    ) -> None:
        self.device = chosen_device(device)
        self._spec = None if spec is None else load_spec(spec)
        self._mask, self._weights, self._rounding, self._seed = mask, weights, rounding, seed
        self._tasks = Tasks(mask, report)
        self._on_better = on_better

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
        refuse_unsupported(file, self._spec, "solve")
        refuse_unservable(file)
        return file

    def prepare(self, file: InstanceFile) -> tuple[Task, Policy]:
        """The file's task and the policy. The first call may search for a mask."""
        policy = self._policy
        with self._mask_failures_as_bad_input(file):
            return self._tasks.get(spec_of(file, self._spec), file.euclidean), policy

    def construct(self, files: Sequence[InstanceFile]) -> list[list[Solution]]:
        """For each of some files of one problem, the policy's checked solutions, best first."""
        task, policy = self.prepare(files[0])
        instances = [file.instance for file in files]
        with self._mask_failures_as_bad_input(files[0]):
            return construct_at_any_scale(task, policy, instances, self._seed, self.device)

    def improve(self, file: InstanceFile, solutions: list[Solution], time_limit: float) -> Result:
        """The best checked routes after `time_limit` seconds of search from `solutions`."""

        def announce(solution: Solution) -> None:
            if solution.feasible:
                self._on_better(file, solution.routes)

        if solutions:
            announce(solutions[0])
        spec = spec_of(file, self._spec)
        if not any(solution.feasible for solution in solutions):
            refuse_unservable_by_user_rule(file, spec)
        task, policy = self.prepare(file)
        with self._mask_failures_as_bad_input(file):
            outcome = improve(
                task,
                policy,
                file.instance,
                solutions,
                time_limit,
                seed=self._seed,
                device=self.device,
                on_better=announce,
            )
        return _checked_result(file, spec, outcome.best, outcome.interrupted)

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
    def _mask_failures_as_bad_input(self, file: InstanceFile) -> Iterator[None]:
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
    """Find routes for one instance, and check them.

    Args:
        instance: An instance file, or the object that a JSON file holds.
        spec: A YAML spec or a variant name, in place of the instance's own variant.
        time_limit: Seconds of improvement after construction; 0 is construction alone.
        mask: A Python file with the mask to route with. It runs in the sandbox and is not
            judged. By default the mask comes from the cache, or is found by search.
        weights: A weights file from `train`, or "urs" for the shipped one.
        rounding: How Euclidean distances are rounded: "none", "nearest", "up", "down" or
            "tenths". By default, as the file's format has it.
        device: "cpu", "cuda", or "auto" for a GPU where there is one.
        seed: Seeds every random draw.

    Returns:
        Routes that the checkers pass, or else the violations of the nearest attempt. After
        Ctrl-C during improvement it holds the best routes so far, and is marked `interrupted`.

    Raises:
        InputError: Bad input, which includes a customer whom no trip can serve.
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


def _checked_result(
    file: InstanceFile, spec: Spec, best: Solution | None, interrupted: bool
) -> Result:
    """The verdict and the objective come from the checkers, whatever the solver believes."""
    if best is None:
        return Result(file, [], None, (DEAD_END,), None, file.notes, interrupted)
    if violations := spec.check(file.instance, best.routes):
        return Result(file, [], None, tuple(violations), best.routes, file.notes, interrupted)
    value = objective(file.problem, file.instance, best.routes)
    return Result(file, best.routes, value, notes=file.notes, interrupted=interrupted)
