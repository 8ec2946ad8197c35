"""From instances to fronts: find the mask, decode each weight, then improve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError, NoMaskError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.rounding import Rounding
from masksynth.solving.efforts import effort_of, torch_within
from masksynth.solving.improver import Improver
from masksynth.solving.inputs import InstanceSource, open_weights, spec_of
from masksynth.solving.pareto import DEFAULT_WEIGHTS, MOST_WEIGHTS
from masksynth.solving.pareto.archive import Archive, Point
from masksynth.solving.pareto.decoding import affordable_weights, decode_weights, even_weights
from masksynth.solving.pareto.front import Front
from masksynth.solving.pareto.improvement import improve_front
from masksynth.solving.pareto.inputs import open_each
from masksynth.solving.result import DEAD_END
from masksynth.solving.servable import blame_under_user_rule
from masksynth.solving.tasks import Tasks
from masksynth.specs import Spec, load_spec
from urs_core.decoding.construct import construct
from urs_core.decoding.task import Task
from urs_core.improve.effort import Effort
from urs_core.instances.plain import Routes
from urs_core.policies.pmsa import PMSA
from urs_core.problem.variants import variant


@dataclass(frozen=True)
class FrontDraft:
    """A front before improvement. `best_per_weight` is what the literature scores."""

    file: InstanceFile
    archive: Archive
    best_per_weight: list[Point]
    nearest_miss: Routes | None
    notes: tuple[str, ...]


class FrontSolver:
    """Finds fronts one after another, loading each mask only once. Use it in a `with` block."""

    def __init__(
        self,
        effort: Effort,
        spec: Spec | None = None,
        *,
        weights: int = DEFAULT_WEIGHTS,
        augment: bool = False,
        model: str | Path | None = None,
        device: str = "auto",
        report: Callable[[str], None] = lambda text: None,
    ) -> None:
        if not 1 <= weights <= MOST_WEIGHTS:
            raise InputError(f"weights is {weights}; give a number from 1 to {MOST_WEIGHTS}")
        self._device = chosen_device(device)
        self._spec, self._weights, self._augment = spec, weights, augment
        self._model, self._effort, self._seed, self._report = model, effort, effort.seed, report
        self._tasks = Tasks(None, report)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tasks.close()

    def solve(self, file: InstanceFile) -> Front:
        try:
            with torch_within(self._effort.threads):
                draft = self.construct(file)
        except NoMaskError as failure:
            return Front(file, (), (str(failure),), file.notes)
        return self.improve(draft)

    def prepare(self, file: InstanceFile) -> tuple[Task, PMSA]:
        """The file's task and network. The first call may search for a mask."""
        network = self._network(file.problem.two_costs)
        spec = spec_of(file, self._spec)
        if (task := self._tasks.get(spec, file.euclidean)) is None:
            raise NoMaskError(f"{spec.source}: search finds no mask for its built-in rules")
        return task, network

    def construct(self, file: InstanceFile) -> FrontDraft:
        with self._tasks.failures_as_bad_input(file.source):
            return self._decoded(file)

    def _decoded(self, file: InstanceFile) -> FrontDraft:
        two_costs, notes = file.problem.two_costs, file.notes
        task, network = self.prepare(file)
        archive = Archive(task, file.instance)
        count = min(self._weights, affordable_weights(file.nodes))
        if count < self._weights:
            notes += (f"an instance of this size gets {count} weights, not {self._weights}",)
        views = (64 if two_costs else 8) if self._augment else 1
        best, miss = decode_weights(
            archive, network, even_weights(count), views, self._seed, self._device
        )
        if not two_costs and (file.problem != variant("bicvrp") or not archive.members):
            # PMSA has seen only capacities. URS knows the other rules, and finds short totals.
            policy = open_weights("urs", self._device)
            [found] = construct(task, policy, [file.instance], seed=self._seed, device=self._device)
            for solution in found:
                archive.offer(solution.routes)
            miss = found[0].routes if found else miss
        return FrontDraft(file, archive, best, miss, notes)

    def improve(self, draft: FrontDraft) -> Front:
        """The front after the search, or as it stands at Ctrl-C."""
        file, archive, miss = draft.file, draft.archive, draft.nearest_miss
        improver = Improver(file, spec_of(file, self._spec), self._report)
        interrupted = False
        try:
            if not self._effort.is_nil:
                improver.compile()
                improve_front(archive, improver.model, improver.rules, miss, self._effort)
        except KeyboardInterrupt:
            interrupted = True
        notes, violations = (*draft.notes, *improver.notes), []
        if not archive.members:
            violations = archive.task.check(file.instance, miss) if miss else [DEAD_END]
            violations = [*violations, *blame_under_user_rule(file, improver.spec)]
        return Front(file, tuple(archive.members), tuple(violations), notes, interrupted)

    def _network(self, two_costs: bool) -> PMSA:
        shipped = "pmsa-bitsp" if two_costs else "pmsa-bicvrp"
        network = open_weights(self._model or shipped, self._device)
        if not isinstance(network, PMSA) or network.settings.two_costs != two_costs:
            raise InputError(f"{self._model}: this problem needs weights trained as {shipped}")
        return network


def pareto_front(
    instance: InstanceSource | Sequence[InstanceSource],
    spec: str | Path | Spec | None = None,
    *,
    weights: int = DEFAULT_WEIGHTS,
    augment: bool = False,
    time_limit: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    model: str | Path | None = None,
    rounding: Rounding | str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Front:
    """Find solutions of one instance that trade one objective against another.

    The objectives are a Bi-TSP's two costs, or else the total length and the longest route.

    Args:
        instance: An instance file, the object that a JSON file holds, or a list of two TSP files.
        spec: A YAML spec or a variant name, in place of the instance's own variant.
        weights: How many evenly spaced trade-offs are decoded, from 1 to 1,001.
        augment: Whether to decode 64 mirror images of a Bi-TSP, or 8 of a fleet problem.
        time_limit: Seconds of improvement after decoding; 0 is decoding alone. The default is 3,
            or no limit if `iterations` is given.
        iterations: Stop after this many steps on each thread, so that a seed repeats.
        threads: How many cores to use. By default, all that are available.
        model: A PMSA weights file from `train`, in place of the shipped one.
        rounding: How Euclidean distances are rounded: "none", "nearest", "up", "down" or
            "tenths". By default, as the file's format has it.
        device: "cpu", "cuda", or "auto" for a GPU where there is one.
        seed: Seeds every random draw.

    Returns:
        The checked solutions that no other beats in both objectives. If there are none, its
        `violations` are those of the nearest attempt.

    Raises:
        InputError: Bad input, which includes an instance with only one objective.
    """
    spec = None if spec is None else load_spec(spec)
    sources = [instance] if isinstance(instance, str | Path | Mapping) else instance
    files = []
    for _, opened in open_each(sources, spec, rounding):
        if isinstance(opened, InputError):
            raise opened
        files.append(opened)
    if len(files) != 1:
        raise InputError(f"these are {len(files)} instances; give one, or a Bi-TSP's two files")
    effort = effort_of(time_limit, iterations, threads, seed)
    with FrontSolver(
        effort, spec, weights=weights, augment=augment, model=model, device=device
    ) as solver:
        return solver.solve(files[0])
