"""The one decoding loop: a policy picks among the nodes that a mask allows."""

from functools import partial
from weakref import WeakSet

import torch
from torch import Tensor

from urs_core.decoding.capture import run_once_and_capture
from urs_core.decoding.guide import Guide, guided
from urs_core.decoding.policy import Observation, Scorer
from urs_core.decoding.stepper import (
    LocalStepper,
    Stepper,
    from_any_depot,
    moves_along,
    round_trips,
    serving,
)
from urs_core.decoding.trace import Trace
from urs_core.instances.fleets import COUNT
from urs_core.tours.rows import any_in_row, best_in_row
from urs_core.tours.state import Move, State

_STEPS_BETWEEN_SYNCS = 8
_NOT_CAPTURED: WeakSet[object] = WeakSet()  # masks and guides that CUDA refused, to run eagerly


def spread(candidates: Tensor, views: int, starts: int, generator: torch.Generator) -> Tensor:
    """Deal each instance's candidates (bool [batch, nodes]) to its starts in turn: long [rows]."""
    noise = torch.rand(candidates.shape, generator=generator, device=candidates.device)
    order = (candidates + noise).argsort(1, descending=True)
    turns = torch.arange(views * starts, device=candidates.device)
    return order.gather(1, turns % candidates.sum(1, keepdim=True).clamp(min=1)).flatten()


def _on_cuda(state: State) -> bool:
    return state.device.type == "cuda"


class Loop:
    """The steps of one decoding. Each works in place, so that CUDA can replay it as a graph."""

    def __init__(
        self,
        state: State,
        scorer: Scorer,
        stepper: Stepper,
        generator: torch.Generator,
        temperature: float,  # 0 takes the best node
        depot_choice: str,
        trace: Trace | None,
        guide: Guide | None = None,
    ):
        self._state, self._scorer, self._stepper = state, scorer, stepper
        self._generator, self._trace, self._guide = generator, trace, guide
        random_depots = depot_choice == "random" and state.depots > 1
        buffer = partial(torch.empty, state.rows, device=state.device)
        self._temperature = temperature
        self._node_noise = buffer(state.nodes) if temperature else None
        self._depot_noise = buffer(state.depots) if random_depots else None
        counted = COUNT in state.instances
        self._at_home = state.instances[COUNT][state.owner, : state.depots] if counted else None
        self._options = stepper.reset(state).clone()
        if guide:
            guide.reset(state)

    def force_first_moves(self, views: int, starts: int, free: int) -> None:
        allowed = self._allowed()
        customers = allowed[:: views * starts].clone()
        customers[:, : self._state.depots] = False
        nodes = spread(customers, views, starts - free, self._generator)
        if free:
            self._draw(self._node_noise)
            own = self._choose(self._scorer.observe(self._state), allowed)[0].view(-1, starts)
            nodes = torch.cat([nodes.view(len(own), -1), own[:, :free]], 1).flatten()
        # Where no customer may come first, take what is allowed.
        permitted = allowed.gather(1, nodes[:, None])[:, 0]
        self._draw(self._depot_noise)
        self._advance(torch.where(permitted, nodes, best_in_row(allowed.view(torch.uint8))))

    def follow(self, prefixes: Tensor) -> None:
        """Make the moves of `prefixes` (long [rows, steps]), which the mask has allowed before."""
        state, stepper = self._state, self._stepper
        forgetful = isinstance(stepper, LocalStepper) and stepper.forgetful
        last = prefixes.shape[1] - 1
        for position, move in enumerate(moves_along(prefixes, state.depots), 1):
            if move.origins is not None:
                self._take_vehicles(move.origins)
            state.advance(move)
            if self._guide:
                self._guide.step(move, state.dead)
            if position == last or not forgetful:
                self._options.copy_(stepper.step(move))

    def run(self, steps: int) -> None:
        state, step = self._state, self._step
        on_cuda = _on_cuda(state)
        called: list[Stepper | Guide] = [self._stepper, *filter(None, [self._guide])]
        capturable = on_cuda and all(c.capturable and c not in _NOT_CAPTURED for c in called)
        if capturable and steps > _STEPS_BETWEEN_SYNCS:
            self._draw(self._node_noise, self._depot_noise)
            if (repeat := run_once_and_capture(step, state.device)) is None:
                _NOT_CAPTURED.add(called[-1])
            step, steps = repeat or step, steps - 1
        for taken in range(steps):
            if (not on_cuda or taken % _STEPS_BETWEEN_SYNCS == 0) and state.done.all():
                break
            self._draw(self._node_noise, self._depot_noise)
            step()
        if self._guide:
            self._guide.finish()

    def _draw(self, *buffers: Tensor | None) -> None:
        """Refill the noise between steps, so that a graph holds no generator's state."""
        for noise in buffers:
            if noise is not None:
                noise.uniform_(generator=self._generator)

    def _allowed(self) -> Tensor:
        """The allowed nodes, bool [rows, nodes]. A row that has none dies here."""
        allowed = from_any_depot(self._options)
        self._state.end(~any_in_row(allowed))
        return allowed

    def _step(self) -> None:
        allowed, observation = self._allowed(), self._scorer.observe(self._state)
        nodes, logits = self._choose(observation, allowed)
        if self._trace is not None:
            self._trace.note(self._state, observation, allowed, nodes, logits)
        self._advance(nodes)

    def _choose(self, observation: Observation, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's next node, long [rows], and the logits that it came from, [rows, nodes]."""
        noise, guide = self._node_noise, self._guide
        with torch.inference_mode():  # a tenth quicker than `no_grad` on so many small tensors
            logits = self._scorer.logits(
                observation, allowed, ranks_only=noise is None and not guide
            )
        if guide:
            logits = guided(guide, allowed, logits)
        if noise is None:
            return best_in_row(logits), logits
        logits = logits / self._temperature
        # The Gumbel trick, which unlike `multinomial` never synchronises.
        return best_in_row(logits - noise.clamp_(min=1e-20).log_().neg_().log_()), logits

    def _advance(self, nodes: Tensor) -> None:
        move = Move(nodes, self._origins(nodes) if self._state.depots > 1 else None)
        self._state.advance(move)
        if self._guide:
            self._guide.step(move, self._state.dead)
        self._options.copy_(self._stepper.step(move))

    def _origins(self, nodes: Tensor) -> Tensor:
        state = self._state
        serves = serving(self._options, nodes)
        cost = round_trips(state, nodes) if self._depot_noise is None else self._depot_noise
        if self._at_home is None:
            return cost.masked_fill(~serves, torch.inf).argmin(1)
        ready = serves & (self._at_home > 0)
        offered = torch.where(ready.any(1, keepdim=True), ready, serves)
        origins = cost.masked_fill(~offered, torch.inf).argmin(1)
        self._take_vehicles(origins)
        return origins

    def _take_vehicles(self, origins: Tensor) -> None:
        if self._at_home is not None:
            self._at_home.scatter_add_(1, origins[:, None], -self._state.at_depot[:, None].double())
