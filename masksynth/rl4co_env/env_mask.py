"""An rl4co environment as the judge's candidate. Only its `reset` and `step` are called."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from rl4co.envs import RL4COEnvBase
from tensordict import TensorDict
from torch import Tensor

from masksynth.rl4co_env.conversions import Conversion
from urs_core.instances.batch import Instances
from urs_core.tours.state import Move, State


class EnvMask:
    """It never takes an action that the environment forbids. After one, a row allows nothing."""

    capturable = False

    def __init__(self, env: RL4COEnvBase, conversion: Conversion, arguments: Sequence[str]) -> None:
        self.env, self.conversion = env, conversion
        self.arguments = arguments  # only decides what a counterexample shows

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        allowed = self._begin(instances, owner, prefixes[:, 0])
        for nodes in prefixes.T[1:]:
            allowed = self._take(nodes)
        return allowed

    def reaches(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        """Whether the environment allows every move of each prefix, bool [rows]."""
        self.at_prefixes(instances, owner, prefixes)
        return self._on_track

    def is_stuck_after(self, one: Instances, tour: Sequence[int]) -> bool:
        reached = self.reaches(one, torch.zeros(1, dtype=torch.long), torch.tensor([tour]))
        return bool(reached and not (self._td["action_mask"].any() or self._td["done"].any()))

    def kept_after(self, one: Instances, prefix: Tensor) -> str:
        return ""

    def stepper(self) -> "EnvMask":
        return EnvMask(self.env, self.conversion, self.arguments)

    def reset(self, state: State) -> Tensor:
        return self._begin(state.instances, state.owner, state.current.clone())[None]

    def step(self, move: Move) -> Tensor:
        return self._take(move.nodes)[None]

    def started(self, instances: Instances) -> TensorDict:
        """What the environment's own reset makes of the instances."""
        tensors = self.conversion.convert(instances.tensors)
        td = TensorDict({key: t.clone() for key, t in tensors.items()}, [len(instances)])
        with _sized(self.env, instances.customers):
            return self.env.reset(td)

    def _begin(self, instances: Instances, owner: Tensor, first: Tensor) -> Tensor:
        self._td = self.started(instances.select(owner))
        self._on_track = torch.ones_like(owner, dtype=torch.bool)
        return self._take(first) if self.conversion.names_start else self._allowed()

    def _take(self, nodes: Tensor) -> Tensor:
        offered = self._td["action_mask"].bool()
        self._on_track = self._on_track & offered.gather(1, nodes[:, None])[:, 0]
        self._td["action"] = torch.where(self._on_track, nodes, offered.byte().argmax(1))
        self._td = self.env.step(self._td)["next"]
        return self._allowed()

    def _allowed(self) -> Tensor:
        return self._td["action_mask"].bool() & self._on_track[:, None]


@contextmanager
def _sized(env: RL4COEnvBase, customers: int) -> Iterator[None]:
    """Some environments take the number of nodes from their generator, and not from the data."""
    generator = getattr(env, "generator", None)
    if generator is None or not hasattr(generator, "num_loc"):
        yield
        return
    before, generator.num_loc = generator.num_loc, customers
    try:
        yield
    finally:
        generator.num_loc = before
