"""From instances to checked routes: construct with URS or by insertion, then improve."""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.rounding import Rounding
from masksynth.formats.spreadsheets.companions import NO_COMPANIONS, Companions
from masksynth.solving import DEFAULT_WORK, NO_GUIDE, StartChoice
from masksynth.solving.efforts import CONSTRUCTION_SHARE, RESCUE_SHARE, rescue_seconds, torch_within
from masksynth.solving.improver import Improver
from masksynth.solving.inputs import (
    InstanceSource,
    open_instance,
    open_weights,
    spec_of,
    warn_of_missing_inputs,
)
from masksynth.solving.past import with_recorded_times
from masksynth.solving.replanning import AFRESH, Earlier, Replanning, moved_departures
from masksynth.solving.result import DEAD_END, Result
from masksynth.solving.servable import blame_under_user_rule, refuse_unservable
from masksynth.solving.unserved import unserved
from masksynth.specs import Spec, load_spec
from masksynth.specs.checking import builtin_check
from urs_core.decoding.construct import construct
from urs_core.decoding.shortlist import Solution
from urs_core.decoding.task import Task
from urs_core.decoding.workload import can_construct
from urs_core.improve.effort import Effort

if TYPE_CHECKING:
    from masksynth.solving.guiding import Guides, GuideSource
    from masksynth.solving.tasks import MaskSource, Tasks
    from urs_core.policies.network import Network

# On a CPU, batches are no faster, and alone a file gives the same routes wherever it is listed.
FILES_PER_BATCH = {"cpu": 1, "cuda": 128}
TOO_FEW_VEHICLES = (
    "no plan was found that serves everyone with these vehicles; "
    "add vehicles, or use --drop to serve as many customers as possible"
)
NO_MASK = (
    "a mask that looks ahead may find routes where the search does not, and none is cached; "
    "`masksynth run --llm MODEL {spec}` makes one, which solve then uses"
)
STILL_FALLING = (
    "the plan was still improving when the search ended, by {gain:.1%} in its last quarter; "
    "a higher {option} should give a better one"
)
NO_URS_WITH_PLACES = "no mask knows of start and end places, so insertion made the first routes"
NO_TIME_FOR_MASK = "the time limit is too short to try the mask; raise it, or use --start urs"


class Solver:
    """Solves instances one after another, loading the policy and each mask only once.

    Use it in a `with` block. The arguments are those of `solve`, with its limits in `effort`, and:

    Args:
        replanning: An earlier plan to start from, and how much of it has happened.
        companions: The fleet, the speed and the matrices that go with a sheet of orders.
        report: Given a sentence about each slow step, such as a search for a mask.
        on_better: Given each checked solution that beats those before it.
        on_progress: Given the best objective and the effort left, in words, many times a second.
    """

    def __init__(
        self,
        effort: Effort,
        spec: str | Path | Spec | None = None,
        *,
        start: StartChoice | str | None = None,
        drop: bool = False,
        replanning: Replanning = AFRESH,
        mask: str | Path | None = None,
        guide: str | Path | None = None,
        work: int = DEFAULT_WORK,
        weights: str | Path | None = None,
        rounding: Rounding | str | None = None,
        companions: Companions = NO_COMPANIONS,
        device: str = "auto",
        report: Callable[[str], None] = lambda text: None,
        on_better: Callable[[InstanceFile, Solution], None] = lambda file, solution: None,
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        if start not in (None, *StartChoice):
            raise InputError(f"start is {start!r}; give one of {', '.join(StartChoice)}")
        start_from = replanning.start_from
        if start_from is not None and start == StartChoice.URS:
            raise InputError("give either --start urs or --start-from: each makes the first routes")
        if not (isinstance(work, int) and work > 0):
            raise InputError(f"work is {work!r}; give a whole number, 1 or more")
        guide_file = None if guide == NO_GUIDE else guide
        if guide_file is not None and (start_from is not None or start == StartChoice.INSERTION):
            raise InputError("a guide steers URS, so leave out --start insertion and --start-from")
        named = (mask, weights, guide_file) != (None, None, None)
        needs_urs = start_from is None and (effort.is_nil or named)
        self._drop, self._replanning = drop, replanning
        self._opened_plan: Earlier | None = None  # of the latest file
        self.start = StartChoice(start or (StartChoice.URS if needs_urs else StartChoice.INSERTION))
        self._device, self.effort = device, effort
        only_insertion = start == StartChoice.INSERTION and mask is None
        self._may_use_urs = start_from is None and not only_insertion
        self._spec = None if spec is None else load_spec(spec)
        self._weights, self._rounding = weights or "urs", rounding
        self._companions = companions
        self._mask, self._opened = mask, ExitStack()
        self._report, self._on_better, self._on_progress = report, on_better, on_progress
        self._latest: Improver | None = None
        self._mask_source: MaskSource = "none"  # of the latest construction
        self._guide, self._work = guide, work
        self._guided: dict[int, tuple[GuideSource, str | None]] = {}  # by `id` of file, with a note
        # What the user names is refused now if it is missing, though insertion would not use it.
        if device != "auto":
            _ = self.device
        if mask is not None:
            _ = self._tasks
        if guide_file is not None:
            _ = self.guides

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @cached_property
    def device(self) -> torch.device:
        """Where URS runs. Trying a GPU takes seconds, which insertion does not spend."""
        return chosen_device(self._device)

    @cached_property
    def _tasks(self) -> Tasks:
        from masksynth.solving.tasks import Tasks  # with the judge, which insertion does not need

        return self._opened.enter_context(closing(Tasks(self._mask, self._report)))

    @cached_property
    def guides(self) -> Guides:
        from masksynth.solving.guiding import Guides

        return Guides(self._guide, self._work)

    @cached_property
    def _policy(self) -> Network:
        return open_weights(self._weights, self.device)

    def solve_each(self, sources: Sequence[InstanceSource]) -> Iterator[Result | InputError]:
        """One outcome per source, in order and as each is ready. A bad one stops no other."""
        size = FILES_PER_BATCH[self.device.type] if self.start is StartChoice.URS else 1
        for first in range(0, len(sources), size):
            self._latest = None  # it holds a matrix
            opened = [self._try_open(source) for source in sources[first : first + size]]
            for _, group in groupby(opened, key=_batch_key):
                yield from self._solve_batch(list(group))

    def open(self, source: InstanceSource) -> InstanceFile:
        """Read an instance, and refuse it if some customer cannot be served."""
        file = open_instance(source, self._spec, self._rounding, self._companions)
        if not self._drop:
            refuse_unservable(file)
        if self.start is StartChoice.URS and _has_places(file):
            file = replace(file, notes=(*file.notes, NO_URS_WITH_PLACES))
        if self._replanning.start_from is None:
            return file
        self._opened_plan = self._replanning.read(file, self.spec_for(file))
        return self._opened_plan.file

    def spec_for(self, file: InstanceFile) -> Spec:
        """The rules under which the file is solved."""
        return spec_of(file, self._spec)

    def prepare(self, file: InstanceFile) -> None:
        """Do what is done once and cached: find the mask, load the weights, and compile."""
        if self.start is StartChoice.URS:
            if self._find_mask(file) == "none":  # then the base's serves, which may need a search
                self._tasks.get(self.spec_for(file), file.euclidean)
            _ = self._policy
        if not self.effort.is_nil or self.start is StartChoice.INSERTION:
            self._improver(file).compile()

    def construct(self, files: Sequence[InstanceFile]) -> list[Solution | None]:
        """For each of some files of one problem, the first solution. It may be a near miss."""
        self._mask_source, self._guided = "none", {}
        if self.start is StartChoice.INSERTION or _has_places(files[0]):
            return [self._insert(file, self._earlier(file)) for file in files]
        self._mask_source = self._find_mask(files[0])
        seconds = None if self.effort.is_nil else CONSTRUCTION_SHARE * self.effort.seconds
        firsts = self._decode(files, seconds)
        for index, first in enumerate(firsts):
            # Insertion mends what no mask guarantees. A user's own mask is left to show its faults.
            if (self._mask_source != "file" or self._drop) and not (first and first.feasible):
                firsts[index] = self._insert(files[index], first)
        return firsts

    def improve(self, file: InstanceFile, first: Solution | None) -> Result:
        """The best checked routes that the search reaches from `first`."""
        improver, best, interrupted = self._improver(file), first, False
        effort = improver.effort_left(self.effort)
        advice: tuple[str, ...] = ()

        def announce(solution: Solution) -> None:
            self._on_better(file, solution)

        def show(spent: float, best: Solution | None) -> None:
            measure = "prize" if file.problem.maximises else "cost"
            value = f"{measure} {best.objective:.8g}" if best else "nothing feasible yet"
            self._on_progress(f"{value}, {effort.left_in_words(spent)}")

        if first and first.feasible:
            announce(first)
        if not effort.is_nil:
            outcome = improver.improve(first, effort, announce, show, self._rescue_for(file))
            best, interrupted = outcome.best, outcome.interrupted
            advice = (TOO_FEW_VEHICLES,) if outcome.lacks_vehicles else ()
            if outcome.late_gain:
                option = "--time-limit" if effort.iterations == math.inf else "--iterations"
                improver.notes.append(STILL_FALLING.format(gain=outcome.late_gain, option=option))
        if not (interrupted or self._drop or (best and best.feasible)):
            blame = blame_under_user_rule(file, improver.spec)
            advice = (*blame, *advice) if advice else (*blame, *self._mask_advice(file))
        result = Result(file, [], None, (DEAD_END,), None, interrupted=interrupted)
        result = replace(result, mask=self._mask_source, compiled=improver.compiled)
        guide, note = self._guided.get(id(file), ("none", None))
        notes = *file.notes, *filter(None, [note]), *improver.notes
        result = replace(result, guide=guide, notes=notes)
        if best is None:
            return replace(result, violations=(DEAD_END, *advice))
        best = improver.assess(best.routes)
        if not best.feasible:
            return replace(result, violations=best.violations + advice, nearest_routes=best.routes)
        moved = moved_departures(self._opened_plan, best.routes) if self._opened_plan else ()
        return replace(
            result,
            notes=notes + moved,
            routes=with_recorded_times(file, best.routes),
            objective=best.objective,
            violations=(),
            unserved=unserved(file, improver.spec, best.routes),
        )

    def _improver(self, file: InstanceFile) -> Improver:
        if self._latest is None or self._latest.file is not file:
            earlier, notes = self._opened_plan[1:] if self._opened_plan else (None, ())
            spec, move_cost = self.spec_for(file), self._replanning.move_cost
            self._latest = Improver(file, spec, self._report, self._drop, earlier, move_cost)
            self._latest.notes += notes
        return self._latest

    def _find_mask(self, file: InstanceFile) -> MaskSource:
        with self._tasks.failures_as_bad_input(file.source):
            return self._tasks.source(self.spec_for(file), file.euclidean)

    def _insert(self, file: InstanceFile, partial: Solution | None = None) -> Solution | None:
        return self._improver(file).complete(partial, self.effort)

    def _earlier(self, file: InstanceFile) -> Solution | None:
        improver = self._improver(file)
        return improver.assess(improver.earlier) if improver.earlier else None

    def _rescue_for(self, file: InstanceFile) -> Callable[[], Solution | None] | None:
        """A mask looks ahead where the search cannot, so it gets a turn if the search fails."""
        if self.start is StartChoice.URS or not self._may_use_urs or _has_places(file):
            return None
        if self._drop and not self.spec_for(file).checker:  # vehicles are short, and no mask helps
            return None
        return partial(self._under_mask, file)

    def _under_mask(self, file: InstanceFile) -> Solution | None:
        """Any solution will do and a mask may be slow, so more rollouts follow only dead ends."""
        if not (self._has_time_to_decode(file) and self._has_mask(file)):
            return None
        self._mask_source = self._find_mask(file)
        for seconds in rescue_seconds(self.effort):
            [decoded] = self._decode([file], seconds)
            if decoded:
                break
        if decoded and decoded.feasible:
            return decoded
        self._mask_source, self._guided = "none", {}
        return None

    def _has_time_to_decode(self, file: InstanceFile) -> bool:
        return can_construct(file.nodes, RESCUE_SHARE * self.effort.seconds, self.device)

    def _has_mask(self, file: InstanceFile) -> bool:
        with self._tasks.failures_as_bad_input(file.source):
            return self._tasks.is_at_hand(self.spec_for(file), file.euclidean, self._spec)

    def _mask_advice(self, file: InstanceFile) -> tuple[str, ...]:
        """After no solution was found: what would let a mask try."""
        if not self._may_use_urs or _has_places(file):
            return ()
        if not self._has_mask(file):
            spec = self._spec.source if self._spec else self.spec_for(file).name
            has_name = self._spec or "+" not in spec  # `run` takes no list of constraints
            return (NO_MASK.format(spec=shlex.quote(spec)),) if has_name else ()
        untried = self.start is StartChoice.INSERTION and not self._has_time_to_decode(file)
        return (NO_TIME_FOR_MASK,) if untried else ()

    def _decode(
        self, files: Sequence[InstanceFile], seconds: float | None
    ) -> list[Solution | None]:
        """The best of the policy's rollouts, under the base's mask if the spec has none."""
        spec, effort = self.spec_for(files[0]), self.effort
        with self._tasks.failures_as_bad_input(files[0].source), torch_within(effort.threads):
            if (task := self._tasks.get(spec, files[0].euclidean)) is None:
                return [None] * len(files)
            if self._mask_source == "none":  # no rollout is likely to keep the rule
                task = replace(task, check=builtin_check(task.problem))
            instances = [file.instance for file in files]
            warn_of_missing_inputs(self._policy, task.problem)

            def construct_under(task: Task, slowdown: float, views: int) -> list[list[Solution]]:
                policy, seed, share = self._policy, effort.seed, seconds and seconds / slowdown
                return construct(
                    task,
                    policy,
                    instances,
                    seed=seed,
                    device=self.device,
                    most_views=views,
                    seconds=share,
                )

            largest = max(file.customers for file in files)
            found, sources, note = self.guides.construct(spec, largest, task, construct_under)
        for file, source in zip(files, sources, strict=True):
            self._guided[id(file)] = source, note if source == "none" else None
        return [
            self._improver(file).assess(solutions[0].routes) if solutions else None
            for file, solutions in zip(files, found, strict=True)
        ]

    def _try_open(self, source: InstanceSource) -> InstanceFile | InputError:
        try:
            return self.open(source)
        except InputError as error:
            return error

    def _solve_batch(self, batch: list[InstanceFile | InputError]) -> Iterator[Result | InputError]:
        files = [file for file in batch if isinstance(file, InstanceFile)]
        if not files:
            yield from (error for error in batch if isinstance(error, InputError))
            return
        try:
            constructed = self.construct(files)
        except InputError as error:
            yield from [error] * len(files)
            return
        for file, first in zip(files, constructed, strict=True):
            try:
                yield self.improve(file, first)
            except InputError as error:
                yield error


def _has_places(file: InstanceFile) -> bool:
    """URS would take them for customers."""
    return "places" in file.problem.planning(file.instance)


def _batch_key(opened: InstanceFile | InputError) -> object:
    if isinstance(opened, InputError):
        return None
    return opened.problem, opened.euclidean, opened.instance.get("vehicles"), _has_places(opened)
