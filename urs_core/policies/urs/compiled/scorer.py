"""A scorer that hands its tables to the compiled functions."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from urs_core.decoding.policy import Choice, Draws, Observation
from urs_core.policies.simd.calls import Call, Compiled
from urs_core.policies.simd.values import LANES
from urs_core.policies.urs.compiled.block import BLOCK
from urs_core.policies.urs.compiled.functions import compiled_choice, compiled_gradient
from urs_core.policies.urs.compiled.neighbourhood import FEATURES
from urs_core.policies.urs.compiled.slopes import SLOPE_OF, TRANSPOSED
from urs_core.policies.urs.decoder import URSDecoder, URSScorer
from urs_core.policies.urs.neighbourhood import LEARNED, OUTPUT_SCALE, QUERY_SCALE
from urs_core.policies.urs.representation import Representation
from urs_core.tours.state import State

Arguments = dict[str, Tensor | int]
_ROWS_PER_THREAD = 32  # fewer take less time than waking it


class CompiledScorer(URSScorer):
    """URS's decoder on a CPU, which needs no logits to choose nodes or to learn from them."""

    def __init__(self, decoder: URSDecoder, nodes: Tensor, inputs: Representation, state: State):
        super().__init__(decoder, nodes, inputs, state)
        self._size, self._groups = state.nodes, len(nodes)
        self._padding = -state.nodes % LANES
        self._learned = (
            self._attention(nodes) | self._refinement() | self._second_look(nodes, inputs)
        )
        self._fixed = self._instances(inputs)
        most = max(min(self._groups, state.rows // _ROWS_PER_THREAD), 1)
        self._parts = min(torch.get_num_threads(), most)
        self._choice = self._call(compiled_choice(decoder.settings))

    def choose(
        self, observation: Observation, allowed: Tensor, done: Tensor, draws: Draws | None
    ) -> Choice:
        nodes, log_p = torch.zeros(len(allowed), dtype=torch.long), torch.zeros(len(allowed))
        rows = self._rows(observation, allowed)
        rows |= {"done": done, "chosen": nodes, "sampled": 0}
        if draws:
            heat = torch.tensor([draws.temperature], dtype=torch.float32)
            rows |= {"sampled": 1, "draws": draws.uniform, "temperature": heat, "log_p": log_p}
        self._choice.take(rows)
        self._choice()
        return Choice(nodes, log_p if draws else None)

    def slopes(self, observation: Observation, allowed: Tensor, nodes: Tensor) -> Tensor:
        rows = self._rows(observation, allowed) | {"chosen": nodes}
        return _Slopes.apply(partial(self._gradient, rows), len(nodes), *self._learned.values())

    def _gradient(self, rows: Arguments, weights: Tensor) -> list[Tensor]:
        """In each learned table, of the sum of the rows' log-probabilities times `weights`."""
        function, learned = compiled_gradient(self._decoder.settings), self._learned
        call = self._call(function)
        slopes = {name: torch.zeros(self._parts, *table.shape) for name, table in learned.items()}
        for part in range(self._parts):
            call.take({SLOPE_OF + name: by_part[part] for name, by_part in slopes.items()}, part)
        call.take({TRANSPOSED + name: t.mT for name, t in learned.items() if t.dim() > 1})
        call.take({**rows, "weights": weights, "done": weights == 0})
        call()
        return [by_part.sum(0) for by_part in slopes.values()]

    def _call(self, function: Compiled) -> Call:
        """A part for each thread, with its own groups and its own memory to work in."""
        ends = [self._groups * part // self._parts for part in range(self._parts + 1)]
        parts = [self._memory() | {"first_group": a, "end_group": b} for a, b in pairwise(ends)]
        call = Call(function, parts)
        call.take({**self._fixed, **self._learned})
        return call

    def _rows(self, observation: Observation, allowed: Tensor) -> Arguments:
        """A problem without a gauge or a clock has a constant one, which weighs nothing."""
        current, home, gauge, clock, tolls = observation
        rows = len(current)
        if allowed.shape != (rows, self._size) or rows % self._groups:  # the code trusts this
            raise ValueError(f"allowed must be [{rows}, {self._size}], not {list(allowed.shape)}")
        return {
            "rows_in_group": rows // self._groups,
            "current": current,
            "home": home,
            "allowed": allowed,
            "gauge": gauge if self._gauge else torch.ones(rows),
            "clock": clock if self._timing else torch.zeros(rows),
            "tolls": tolls if self._tolls else 0,
        }

    def _padded(self, by_node: Tensor) -> Tensor:
        return pad(by_node.float(), (0, self._padding))

    def _instances(self, inputs: Representation) -> Arguments:
        tables: Arguments = {
            "nodes": self._size,
            "padded": self._size + self._padding,
            "column_bits": (1 << self._size.bit_length()) - 1,
            "views": self._groups // len(inputs.costs),
            "timed": int(self._timing is not None),
            "tolled": int(bool(self._tolls)),
            "costs": inputs.costs,
            "relative_costs": self._costs,
            "loads": self._padded(inputs.load_share),
            "worth": self._padded(inputs.worth),
            "service": self._padded(inputs.service),
        }
        if timing := self._timing:
            tables["travel"] = timing.travel
            tables |= {"opens": self._padded(timing.opens), "closes": self._padded(timing.closes)}
        return tables

    def _memory(self) -> Arguments:
        padded = self._size + self._padding
        blocks = ("costs", "excluded", "attention", "scores", "slopes")
        return {
            **{f"block_{name}": torch.zeros(BLOCK, padded) for name in blocks},
            "padded_allowed": torch.zeros(padded, dtype=torch.bool),
            "spare": torch.zeros(padded),
        }

    def _attention(self, nodes: Tensor) -> dict[str, Tensor]:
        no_weight = torch.zeros(nodes.shape[2])
        return {
            "last": self._last,
            "first": torch.zeros_like(nodes) if self._first is None else self._first,
            "gauge_weight": self._gauge_weight if self._gauge else no_weight,
            "clock_weight": self._decoder.clock if self._timing else no_weight,
            "time_prices": self._timing.prices if self._timing else torch.zeros(2),
            "alphas": self._alphas,
            "terms": pad(self._terms, (0, 0, 0, self._padding)),
            "targets": self._padded(self._targets),
        }

    def _refinement(self) -> dict[str, Tensor]:
        if not self._decoder.settings.refinement:
            return {}
        layers = self._decoder.refinement
        return {
            "hidden_weight": layers.hidden.weight.T,
            "hidden_bias": layers.hidden.bias,
            "change_weight": layers.change.weight.T,
            "gain_weight": layers.gains.weight,
        }

    def _second_look(self, nodes: Tensor, inputs: Representation) -> dict[str, Tensor]:
        if not self._decoder.settings.neighbours:
            return {}
        layers = self._decoder.neighbourhood
        of_features = layers.first[LEARNED:]
        return {
            "of_problem": layers.of_problem(inputs.slots),
            "of_query": QUERY_SCALE * layers.of_query.weight.T,
            "of_row": layers.of_row.weight.T,
            "of_rank": layers.of_rank,
            "of_node": layers.of_node(nodes) @ layers.first[:LEARNED],
            "of_features": pad(of_features, (0, 0, 0, FEATURES - len(of_features))),
            "own": layers.own,
            "nearby": layers.nearby,
            "overall": layers.overall,
            "output": OUTPUT_SCALE * layers.output,
        }


class _Slopes(torch.autograd.Function):
    """Zeros, whose gradient in the tables a function gives."""

    @staticmethod
    def forward(ctx: Any, backward: Callable[[Tensor], list[Tensor]], rows: int, *_: Tensor) -> Any:
        ctx.to_tables = backward
        return torch.zeros(rows)

    @staticmethod
    def backward(ctx: Any, *weights: Tensor) -> Any:
        return None, None, *ctx.to_tables(*weights)
