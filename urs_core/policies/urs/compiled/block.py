"""The decoder for a block of rows that share their instance and view."""

from collections.abc import Iterator

import torch

from urs_core.decoding.policy import FORBIDDEN
from urs_core.policies.network import TO_ONE
from urs_core.policies.simd.function import Function
from urs_core.policies.simd.maths import exp, highest, sigmoid, softplus, total
from urs_core.policies.simd.products import Term, as_it_is, by_rows, multiply
from urs_core.policies.simd.values import INDEX, LANES, Value
from urs_core.policies.urs.compiled.neighbourhood import SecondLook, adjust_scores
from urs_core.policies.urs.compiled.row import Row
from urs_core.policies.urs.settings import URSSettings

BLOCK = 8  # rows that share each load of a weight


class Block:
    """Up to BLOCK rows. Slots that stay empty hold old numbers, whose results nothing uses."""

    def __init__(self, f: Function, settings: URSSettings):
        self.f, self.settings, self.width = f, settings, settings.width
        self._numbers, self._attended = f.scratch(BLOCK, INDEX), f.scratch(BLOCK)
        self.queries, self.contexts, self.unrefined = (
            f.scratch(BLOCK * self.width) for _ in range(3)
        )
        self.sums = f.scratch(BLOCK * 2 * self.width)
        self.hidden, self.raw_gains = f.scratch(BLOCK * settings.refinement), f.scratch(BLOCK)
        self._asked = f.scratch(BLOCK * settings.neighbour_width)
        self._group, self._filled = f.variable(f.index(0)), f.variable(f.index(0))

    @property
    def group(self) -> Value:
        return self._group.value

    def each_filling(self) -> Iterator[None]:
        """A loop over all blocks of the rows that are not done."""
        f, filled, rows = self.f, self._filled, self.f.integer("rows_in_group")
        for group in f.loop(f.integer("end_group"), start=f.integer("first_group")):
            self._group.value, last = group, (group + 1) * rows - 1
            for number in f.loop(last + 1, start=group * rows):
                with f.when(f.tensor("done", torch.bool)[number].equals(0)):
                    self._numbers[filled.value] = number
                    filled.value += 1
                with f.when(filled.value.equals(BLOCK) | number.equals(last) & (filled.value > 0)):
                    yield
                    filled.value = f.index(0)

    def rows(self) -> Iterator[Row]:
        for slot in self.f.loop(self._filled.value):
            yield Row.of(self.f, self._numbers[slot], self.group, slot)

    def empty_slots(self) -> Iterator[Value]:
        return self.f.loop(BLOCK, start=self._filled.value)

    def scored_rows(self) -> Iterator[tuple[Row, SecondLook | None]]:
        """A loop over the rows, each with its scores before clipping."""
        f, settings, width = self.f, self.settings, self.width
        for row in self.rows():
            self._query(row)
            self._costs(row)
            self._attend(row)
        self._gated_means()
        if settings.refinement:
            self._refine()
        padded, hidden = f.integer("padded"), settings.neighbour_width
        targets = f.tensor("targets") + self.group * width * padded
        pointing = Term(by_rows(self.contexts, width), targets, width)
        multiply(f, f.tensor("block_scores"), (BLOCK, padded), [pointing])
        if settings.neighbours:
            asking = Term(by_rows(self.queries, width), f.tensor("of_query"), width)
            multiply(f, self._asked, (BLOCK, hidden), [asking])
        for row in self.rows():
            price = f.tensor("alphas")[1] * self.gain(row)
            for at in f.loop(padded, LANES):
                row.scores[at] = row.scores.lanes(at) + price * row.costs.lanes(at)
            asked = self._asked + row.slot * hidden
            yield row, adjust_scores(f, settings, row, asked) if settings.neighbours else None

    def gain(self, row: Row) -> Value | float:
        """How much the distance bias counts."""
        return softplus(self.raw_gains[row.slot]) if self.settings.refinement else 1

    def mean_and_divisor(self, row: Row, at: Value) -> tuple[Value, Value]:
        """The attention's weighted mean of the values, in the lanes from `at` on."""
        sums = self.sums + (row.slot * 2 * self.width + at)
        divisor = sums.lanes(self.width) + 1e-18 * self._attended[row.slot]
        return sums.lanes() / divisor, divisor

    def _query(self, row: Row) -> None:
        f, width = self.f, self.width
        last, first = row.ends(f, f.tensor("last"), f.tensor("first"), width)
        for at in f.loop(width, LANES):
            query = last.lanes(at) + first.lanes(at)
            query += row.gauge * f.tensor("gauge_weight").lanes(at)
            query += row.clock * f.tensor("clock_weight").lanes(at)
            self.queries[row.slot * width + at] = query

    def _costs(self, row: Row) -> None:
        f, nodes = self.f, self.f.integer("nodes")
        row.costs.fill_from(row.onward(f, "relative_costs"), 4 * nodes)
        with f.when(f.integer("timed") > 0):
            prices = f.tensor("time_prices")
            for at, waiting, slack in row.waiting_and_slack(f):
                costs = row.costs.lanes(at) + prices[0] * waiting + prices[1] * slack
                row.costs[at] = self._on_nodes(costs, at)
        with f.when(f.integer("tolled") > 0):
            tolls = f.tensor("spare")
            tolls.fill_from(f.tensor("tolls") + row.number * nodes, 4 * nodes)
            for at in f.loop(nodes, LANES):
                row.costs[at] = self._on_nodes(row.costs.lanes(at) + tolls.lanes(at), at)

    def _on_nodes(self, values: Value, at: Value) -> Value:
        """0 in the padding, where each step would otherwise add to the last one's."""
        return values.where(self.f.lane_numbers(at - self.f.integer("nodes")) < 0, 0)

    def _attend(self, row: Row) -> None:
        """The attention is not divided by its total, which cancels in the mean."""
        f = self.f
        nodes, allowed = f.integer("nodes"), f.tensor("padded_allowed", torch.bool)
        allowed.fill_from(f.tensor("allowed", torch.bool) + row.number * nodes, nodes)
        alpha, top = f.tensor("alphas")[0], f.variable(f.floats(FORBIDDEN))
        for at in f.loop(nodes, LANES):
            row.excluded[at] = excluded = f.floats(0).where(allowed.lanes(at) > 0, FORBIDDEN)
            row.attention[at] = merit = excluded + alpha * row.costs.lanes(at)
            top.value = merit.at_least(top.value)
        best, attended = highest(top.value), f.variable(f.floats(0))
        for at in f.loop(nodes, LANES):
            row.attention[at] = attention = exp(row.attention.lanes(at) - best)
            attended.value += attention
        self._attended[row.slot] = total(attended.value)

    def _gated_means(self) -> None:
        f, width, padded = self.f, self.width, self.f.integer("padded")
        attention = by_rows(f.tensor("block_attention"), padded)
        terms = f.tensor("terms") + self.group * padded * (2 * width)
        multiply(f, self.sums, (BLOCK, 2 * width), [Term(attention, terms, f.integer("nodes"))])
        for row in self.rows():
            for at in f.loop(width, LANES):
                place, (mean, _) = row.slot * width + at, self.mean_and_divisor(row, at)
                self.contexts[place] = sigmoid(self.queries.lanes(place)) * mean
        for slot in self.empty_slots():  # or refining them again and again would overflow
            for at in f.loop(width, LANES):
                self.contexts[slot * width + at] = f.floats(0)

    def _refine(self) -> None:
        f, width, hidden = self.f, self.width, self.settings.refinement
        for at in f.loop(BLOCK * width, LANES):
            self.unrefined[at] = self.contexts.lanes(at) + self.queries.lanes(at)
        multiply(
            f,
            self.hidden,
            (BLOCK, hidden),
            [Term(by_rows(self.unrefined, width), f.tensor("hidden_weight"), width)],
            start=lambda _, column: f.tensor("hidden_bias").lanes(column),
            relu=True,
        )
        multiply(
            f,
            self.contexts,
            (BLOCK, width),
            [Term(by_rows(self.hidden, hidden), f.tensor("change_weight"), hidden)],
            start=as_it_is(self.contexts, width),
        )
        for row in self.rows():
            gain, own = f.variable(f.floats(0)), self.hidden + row.slot * hidden
            for at in f.loop(hidden, LANES):
                gain.value += own.lanes(at) * f.tensor("gain_weight").lanes(at)
            self.raw_gains[row.slot] = total(gain.value) + TO_ONE
