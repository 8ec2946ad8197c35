"""The training loop and its checkpoints."""

import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch

from urs_core.decoding.task import Task
from urs_core.policies.network import Network
from urs_core.policies.registry import build_network
from urs_core.training import processes
from urs_core.training.batches import Batch, draw_batch
from urs_core.training.fixed_set import Score, best_costs, fixed_set
from urs_core.training.lessons import from_rollouts, from_teacher
from urs_core.training.library import Library
from urs_core.training.optimiser import Optimiser
from urs_core.training.recipe import Recipe
from urs_core.weights.files import Card, read_network, read_tensors, write_tensors

CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "weights.safetensors"
_SECONDS_BETWEEN_SAVES = 60
_SECONDS_BETWEEN_SCORES = 30
_SCORING_SHARE = 0.05  # of the time, at most

_Result = TypeVar("_Result")


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    instances: dict[str, int] = field(default_factory=dict)  # seen, by problem


class Step(NamedTuple):
    """A batch just trained on. `cost` is the mean of its best rollouts, or of the teacher's."""

    problem: str
    cost: float
    steps: int
    seconds: float
    share_done: float


class Trainer:
    """Trains in `folder`, going on from its checkpoint if there is one.

    A new run takes its weights and settings from the file `start_from`, if given.
    """

    def __init__(
        self, recipe: Recipe, folder: Path, device: torch.device, start_from: Path | None = None
    ):
        self.recipe, self._folder, self._device = recipe, folder, device
        self.progress, self._most_at_once = Progress(), recipe.batch
        self._started_from: Card | None = None
        self._library = Library(recipe, device)
        self._fixed_sets: dict[str, Batch] = {}
        self._clock = time.process_time if recipe.cpu_clock else time.monotonic
        checkpoint = folder / CHECKPOINT
        self.network = self._first_network(checkpoint if checkpoint.exists() else start_from)
        self._optimiser = Optimiser(self.network, recipe)
        if checkpoint.exists():
            tensors, card = read_tensors(checkpoint)
            self._optimiser.load(tensors)
            self.progress, self._started_from = Progress(**card["progress"]), card["started_from"]

    def _first_network(self, source: Path | None) -> Network:
        recipe = self.recipe
        stored, self._started_from = read_network(source) if source else (None, None)
        if self._started_from and self._started_from["network"] != recipe.network:
            raise ValueError(f"{source} holds no {recipe.network} network")
        settings = stored.grown_settings(recipe.settings) if stored else recipe.settings
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(recipe.seed)
            network = build_network(recipe.network, settings)
        grown = network.state_dict()
        for name, tensor in stored.state_dict().items() if stored else ():
            grown[name][tuple(map(slice, tensor.shape))] = tensor  # further inputs lengthen some
        return network.to(self._device)

    @property
    def share_done(self) -> float:
        return self.recipe.share_done(self.progress.steps, self.progress.seconds)

    def train(
        self,
        tasks: Mapping[str, Task],
        on_step: Callable[[Step], None] = lambda step: None,
        on_score: Callable[[Score], None] | None = None,
    ) -> None:
        """Train to the recipe's end. It saves every minute, and on the way out for any reason.

        `on_score` gets the cost on the fixed sets at the start, now and then, and at the end.
        """
        progress, speaks = self.progress, processes.own_rank() == 0

        def score() -> float:
            """Returns when the next is due."""
            before = self._clock()
            if on_score and speaks:
                on_score(self._score(tasks))
            pause = max(_SECONDS_BETWEEN_SCORES, (self._clock() - before) / _SCORING_SHARE)
            return progress.seconds + pause

        try:
            with _fast_arithmetic(self._device):
                due = score()
                began, saved = self._clock() - progress.seconds, progress.seconds
                while self.share_done < 1:
                    problem, cost = self._step(tasks)
                    progress.seconds = processes.agreed(self._clock() - began, self._device)
                    if speaks:
                        on_step(
                            Step(problem, cost, progress.steps, progress.seconds, self.share_done)
                        )
                    if progress.seconds >= due or self.share_done >= 1:
                        due = score()
                    if progress.seconds - saved >= _SECONDS_BETWEEN_SAVES:
                        self._save()
                        saved = progress.seconds
        finally:
            self._save()

    def _score(self, tasks: Mapping[str, Task]) -> Score:
        recipe, score = self.recipe, Score(self.progress.steps, self.progress.seconds, {}, {})
        for name in sorted(set(recipe.problems)):
            if name not in self._fixed_sets:
                self._fixed_sets[name] = fixed_set(recipe, name, tasks[name], self._device)
            parts = self._in_parts(
                self._fixed_sets[name], lambda part: best_costs(self.network, part, recipe.starts)
            )
            costs = torch.cat(parts)
            score.costs[name] = float(costs[costs.isfinite()].mean())
            score.unsolved[name] = int(costs.isinf().sum())
        return score

    def _step(self, tasks: Mapping[str, Task]) -> tuple[str, float]:
        progress, rank = self.progress, processes.own_rank()
        batch = self._library.batch(tasks, progress.steps, rank) or draw_batch(
            self.recipe, tasks, progress.steps, self.share_done, rank, self._device
        )
        cost = self._learn(batch)
        seen = len(batch.instances) * processes.group_size()
        progress.instances[batch.name] = progress.instances.get(batch.name, 0) + seen
        progress.steps += 1
        return batch.name, cost

    def _learn(self, batch: Batch) -> float:
        """One update. A batch that does not fit in memory adds up its gradient in parts."""
        count = len(batch.instances)
        cost = sum(
            self._in_parts(
                batch, lambda part: self._add_gradient(part, len(part.instances) / count)
            )
        )
        processes.sum_gradients(self.network)
        self._optimiser.step(self.recipe.rate(self.progress.steps, self.share_done))
        return cost

    def _in_parts(self, batch: Batch, work: Callable[[Batch], _Result]) -> list[_Result]:
        """The results for parts that fit in memory. It starts again whenever one does not."""
        while True:
            parts = batch.split(self._most_at_once)
            try:
                return list(map(work, parts))
            except torch.OutOfMemoryError:
                if len(parts) == len(batch.instances):
                    raise
                self._most_at_once = len(parts[0].instances) // 2
                self.network.zero_grad()

    def _add_gradient(self, batch: Batch, weight: float) -> float:
        """Returns the mean cost of the best routes. It and the gradient count `weight` times."""
        learn = from_rollouts if batch.solved is None else from_teacher
        loss, cost = learn(self.network, batch, self.recipe)
        (weight * loss).backward()
        return weight * cost

    def _save(self) -> None:
        if processes.own_rank() != 0:
            return
        on_cuda = self._device.type == "cuda"
        card = {
            "network": self.recipe.network,
            "settings": asdict(self.network.settings),
            "recipe": asdict(self.recipe),
            "progress": asdict(self.progress),
            "started_from": self._started_from,
            "hardware": torch.cuda.get_device_name(self._device) if on_cuda else platform.machine(),
            "processes": processes.group_size(),
            "torch": str(torch.__version__),
        }
        weights = self.network.state_dict()
        self._folder.mkdir(parents=True, exist_ok=True)
        write_tensors(self._folder / CHECKPOINT, weights | self._optimiser.tensors(), card)
        write_tensors(self._folder / WEIGHTS, {k: v.half() for k, v in weights.items()}, card)


@contextmanager
def _fast_arithmetic(device: torch.device) -> Iterator[None]:
    """TF32 on CUDA. On a CPU, no denormals: unlikely moves give many, and they are slow."""
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high" if device.type == "cuda" else precision)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_float32_matmul_precision(precision)
