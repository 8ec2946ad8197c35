"""A spec and its accepted mask as an rl4co environment."""

import math
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from matplotlib import pyplot
from matplotlib.axes import Axes
from rl4co.envs.common.base import RL4COEnvBase
from tensordict import TensorDict
from torch import Tensor
from torchrl.data import Bounded, Composite, Unbounded

from masksynth._util.folders import slug
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.rl4co_env.episode import Episode, distinct_instances
from masksynth.rl4co_env.features import Features
from masksynth.rl4co_env.generator import SpecGenerator, locs
from masksynth.rl4co_env.solutions import Solutions
from masksynth.solving.generating import as_files_hold_them
from masksynth.solving.inputs import InstanceSource
from masksynth.solving.plots import draw_routes
from masksynth.solving.runtime import LoadedMask, load_mask
from masksynth.specs import Spec, load_spec
from urs_core.instances.plain import Instance, Routes


def make_env(
    spec: str | Path | Spec,
    customers: int = 50,
    mask: str | Path | None = None,
    *,
    dead_end_penalty: float | None = None,
    **options: Any,
) -> "SpecEnv":
    """An rl4co environment that draws a spec's instances and steps its mask.

    Args:
        spec: A YAML spec or a variant name.
        customers: How many the generator draws.
        mask: Source or a path, as `load_mask` takes it. By default, the cached mask or search's.
        dead_end_penalty: What a row pays for a dead end, and as much again times the share of
            customers that it leaves. By default, more than any solution's distance or prize.
        options: For `RL4COEnvBase`, such as `seed` or `check_solution`.

    Raises:
        InputError: The spec has no environment, or the judge turns `mask` down.
        NoMaskError: No mask is cached, and search finds none.
    """
    loaded = load_spec(spec)
    if per_vehicle := loaded.problem.vehicle_attributes:
        raise InputError(
            f"{loaded.source}: an rl4co action cannot choose a kind of vehicle, and "
            f"{per_vehicle[0].name} is an attribute per vehicle; step its mask with load_mask"
        )
    if loaded.problem.two_costs:
        raise InputError(f"{loaded.source}: has two objectives, but an rl4co reward is one number")
    if dead_end_penalty is not None and not 0 <= dead_end_penalty < math.inf:
        raise InputError(f"dead_end_penalty is {dead_end_penalty}; give a number, at least 0")
    generator = SpecGenerator(loaded, customers)
    return SpecEnv(load_mask(loaded, mask), generator, dead_end_penalty, **options)


class SpecEnv(RL4COEnvBase):
    """An action is the next node, numbered as in the instance. `make_env` makes one.

    A tour starts at node 0, except in a TSP without a rule of the user's, whose first action is its
    start. A finished row is offered only its depot.
    """

    def __init__(
        self,
        mask: LoadedMask,
        generator: SpecGenerator,
        dead_end_penalty: float | None = None,
        check_solution: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(check_solution=check_solution, **options)
        self.name = f"masksynth_{slug(mask.spec.name)}"  # rl4co gives its own names a meaning
        self.mask, self.generator, self._penalty = mask, generator, dead_end_penalty
        self._features = Features(mask.spec.problem, generator.sample)
        self._episode: Episode | None = None
        self._make_spec()

    def from_instances(self, instances: Iterable[InstanceSource]) -> TensorDict:
        """Dicts or files that `solve` reads, as `reset` takes them."""
        mask, batch = self.mask.fitted_to(instances)
        if batch.kinds or (mask.spec.problem, mask.code) != (
            self.mask.spec.problem,
            self.mask.code,
        ):
            raise InputError(
                "these instances have vehicles, distances or limits of a kind that the "
                f"environment of {self.mask.spec.name} lacks; step them with load_mask"
            )
        return self.generator.to_td(batch)

    def to_instances(self, td: TensorDict) -> list[Instance]:
        """Each row's instance, as `solve` and `check` read it."""
        return list(as_files_hold_them(self.mask.spec, self.generator.from_td(td.cpu())))

    def routes(self, td: TensorDict, actions: Tensor) -> list[Routes]:
        """Each row's routes, as `check` reads them. actions is long [rows, steps]."""
        return self._solutions(td, actions).routes

    def _reset(self, td: TensorDict, batch_size: list[int]) -> TensorDict:
        batch = self.generator.from_td(td)
        rows = torch.arange(len(batch), device=batch.device)
        td = td.copy()
        # Not from torch's generator, which a seed would repeat for other instances.
        td["episode"], td["actions"] = rows + secrets.randbits(62), rows.new_zeros(len(rows), 0)
        td["locs"], td["node_features"] = locs(batch), self._features.of_nodes(batch)
        if (partners := self.mask.spec.problem.partners(batch)) is not None:
            td["partner"] = partners
        td.update(self._episode_of(td).observation())
        return td.set("done", td["done"][:, None])  # TorchRL's shape, which only a reset needs

    def _step(self, td: TensorDict) -> TensorDict:
        episode = self._episode_of(td)
        episode.step(td["action"])
        td.update(episode.observation())
        return td.set("reward", torch.zeros_like(td["done"], dtype=torch.float32))

    def get_action_mask(self, td: TensorDict) -> Tensor:
        return self._episode_of(td).observation()["action_mask"]

    def get_reward(
        self, td: TensorDict, actions: Tensor, check_solution: bool | None = None
    ) -> Tensor:
        """Minus the cost, or the prize, less the penalty of a dead end: float32 [rows].

        By default the checkers see only actions that this environment's mask has not seen.
        """
        if check_solution is None:
            stepped = "actions" in td and torch.equal(td["actions"], actions)
            check_solution = self.check_solution or not stepped
        solutions = self._solutions(td, actions)
        if check_solution:
            _require_valid(solutions, (~solutions.failed).nonzero()[:, 0].tolist())
        return solutions.rewards(self._penalty)

    def _get_reward(self, td: TensorDict, actions: Tensor) -> Tensor:
        return self.get_reward(td, actions, check_solution=False)

    def check_solution_validity(self, td: TensorDict, actions: Tensor) -> None:
        """Raise AssertionError, in the checker's words, unless every row is a solution."""
        _require_valid(self._solutions(td, actions), range(len(actions)))

    def get_num_starts(self, td: TensorDict) -> int:
        problem = self.mask.spec.problem
        fixed = 0 if problem.free_start else max(self.generator.sample.depots, 1)
        return (td["action_mask"].shape[-1] - fixed) // problem.request_size

    def select_start_nodes(self, td: TensorDict, num_starts: int) -> Tensor:
        """Deal the customers that may come first to the starts: long [starts × batch]."""
        allowed = td["action_mask"].clone()
        depots = self.generator.sample.depots
        allowed[:, :depots] &= ~allowed[:, depots:].any(1, keepdim=True)
        turns = torch.arange(num_starts, device=allowed.device) % allowed.sum(1, keepdim=True)
        return (~allowed).argsort(dim=1, stable=True).gather(1, turns).T.flatten()

    def render(self, td: TensorDict, actions: Tensor | None = None, ax: Axes | None = None) -> Axes:
        """Draw one row's routes, or those of a batch's first."""
        td = td.cpu().reshape(-1)[:1]
        actions = td.get("actions", None) if actions is None else torch.atleast_2d(actions)[:1]
        routes = [] if actions is None else self.routes(td, actions.cpu())[0]
        instance, spec = self.generator.from_td(td).to_dict(0), self.mask.spec
        file = InstanceFile(spec.name, spec.problem, instance, False, instance.get("coordinates"))
        ax = ax or pyplot.subplots()[1]
        draw_routes(ax, file, [route for route in routes if route])
        return ax

    def _make_spec(self, td_params: TensorDict | None = None) -> None:
        nodes = self.generator.sample.nodes
        self.observation_spec = Composite(
            locs=Bounded(low=0, high=1, shape=(nodes, 2), dtype=torch.float32),
            current_node=Unbounded(shape=(), dtype=torch.int64),
            action_mask=Unbounded(shape=(nodes,), dtype=torch.bool),
        )
        self.action_spec = Bounded(low=0, high=nodes - 1, shape=(1,), dtype=torch.int64)
        self.reward_spec = Unbounded(shape=(1,))
        self.done_spec = Unbounded(shape=(1,), dtype=torch.bool)

    def _episode_of(self, td: TensorDict) -> Episode:
        if self._episode is None or not self._episode.is_that_of(td):
            self._episode = Episode(td, self.mask, self.generator, self._features)
        return self._episode

    def _solutions(self, td: TensorDict, actions: Tensor) -> Solutions:
        return Solutions(self.mask.spec, *distinct_instances(td, self.generator), actions)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_episode": None}


def _require_valid(solutions: Solutions, rows: Iterable[int]) -> None:
    for row in rows:
        if violations := solutions.violations[row]:
            raise AssertionError(f"row {row}, {solutions.routes[row]}: {violations[0]}")
