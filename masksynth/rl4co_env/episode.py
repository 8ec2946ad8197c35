"""The tours behind the rows of a TensorDict.

rl4co repeats and reorders rows as it likes, and a mask's state may live in another process. So a
row holds its instance, a number for that and its actions, from which its tour can be made again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from tensordict import TensorDict
from torch import Tensor

from masksynth.rl4co_env.features import Features
from masksynth.rl4co_env.generator import SpecGenerator
from masksynth.solving.runtime import LoadedMask
from urs_core.instances.batch import Instances
from urs_core.tours.state import State


def distinct_instances(td: TensorDict, generator: SpecGenerator) -> tuple[Instances, Tensor]:
    """Each instance of a TensorDict once, and each row's among them, long [rows]."""
    if "episode" not in td:  # it has not been reset
        batch = generator.from_td(td)
        return batch, torch.arange(len(batch), device=batch.device)
    numbers, owner = td["episode"].unique(return_inverse=True)
    rows = torch.arange(len(owner), device=owner.device)
    return generator.from_td(td[torch.empty_like(numbers).scatter_(0, owner, rows)]), owner


class Episode:
    """The tours of `td`'s rows, after its actions."""

    def __init__(
        self, td: TensorDict, mask: LoadedMask, generator: SpecGenerator, features: Features
    ) -> None:
        self._mask, self._features, self._numbers = mask, features, td["episode"]
        self.instances, owner = distinct_instances(td, generator)
        # Rows of one instance stand together in the state, so that they can share its matrices.
        self._owner, self._order = owner.sort(stable=True)
        self._back = self._order.argsort()
        self._actions = td["actions"][:, :0]
        self._done = torch.zeros_like(owner, dtype=torch.bool)
        self._begin(torch.zeros_like(owner))
        for action in td["actions"].T:
            self.step(action)

    def is_that_of(self, td: TensorDict) -> bool:
        numbers, actions = td["episode"], td["actions"]
        return (
            numbers.device == self._numbers.device
            and torch.equal(numbers, self._numbers)
            and torch.equal(actions, self._actions)
        )

    def step(self, action: Tensor) -> None:
        """action is long [rows]."""
        action, had_ended = action.reshape(len(self._order)), self._tours.done
        if self._chooses_start:
            self._begin(action[self._order])
        else:
            with _full_precision():
                self._tours.step(action[self._order])
        # Among several depots a route's own shows only in the action that ends it.
        self._done = had_ended if self._state.depots > 1 else self._tours.done
        self._actions = torch.cat([self._actions, action[:, None]], 1)

    def observation(self) -> dict[str, Tensor]:
        seen = self._watched.read() | {
            "action_mask": self._tours.allowed | self._chooses_start,
            "current_node": self._state.current,
            "first_node": self._state.home,
            "done": self._done,
            "dead": self._tours.dead,
        }
        return {key: rows[self._back] for key, rows in seen.items()} | {"actions": self._actions}

    @property
    def _chooses_start(self) -> bool:
        return self._mask.spec.problem.free_start and not self._actions.shape[1]

    def _begin(self, first: Tensor) -> None:
        self._state = State(self._mask.spec.problem, self.instances, self._owner, first)
        self._watched = self._features.watch(self._state)
        with _full_precision():
            self._tours = self._mask.tours(self._state, self._order.tolist())


@contextmanager
def _full_precision() -> Iterator[None]:
    """rl4co's trainer lets matrix products round coarsely, and a mask was not judged so."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
