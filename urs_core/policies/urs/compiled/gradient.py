"""`block.py` backwards. A slope is the loss's derivative in a value, and has that value's shape."""

import torch

from urs_core.policies.simd.maths import sigmoid, total
from urs_core.policies.simd.products import Term, by_rows, multiply
from urs_core.policies.simd.values import LANES, Array, Value
from urs_core.policies.urs.compiled.block import BLOCK, Block
from urs_core.policies.urs.compiled.choice import odds_of_nodes
from urs_core.policies.urs.compiled.neighbourhood import SecondLook
from urs_core.policies.urs.compiled.neighbourhood_gradient import through_second_look
from urs_core.policies.urs.compiled.row import Row
from urs_core.policies.urs.compiled.slopes import add_weight_slope, slope_of, transposed


class BlockGradient:
    """Carries a block's slopes back to the tables. Each row's scores make way for their slopes."""

    def __init__(self, block: Block):
        self._block, self._f, self._width = block, block.f, block.width
        self._asked = block.f.scratch(BLOCK * block.settings.neighbour_width)
        self._contexts, self._queries = (block.f.scratch(BLOCK * block.width) for _ in range(2))
        self._raw_gains = block.f.scratch(BLOCK)

    def from_choice(self, row: Row, look: SecondLook | None) -> None:
        f, settings = self._f, self._block.settings
        odds, in_all = odds_of_nodes(f, row, settings.clip)
        chosen = f.tensor("chosen", torch.int64)[row.number]
        weight = f.tensor("weights")[row.number] * settings.clip
        per_odds, price = 1 / in_all, f.variable(f.floats(0))
        for at in f.loop(f.integer("nodes"), LANES):
            surprise = f.lane_numbers(at - chosen).equals(0).as_float() - odds.lanes(at) * per_odds
            squashed = row.scores.lanes(at)
            row.scores[at] = slope = weight * surprise * (1 - squashed * squashed)
            price.value += slope * row.costs.lanes(at)
        of_price = total(price.value)
        slope_of(f, "alphas").add(1, of_price * self._block.gain(row))
        of_gain = of_price * f.tensor("alphas")[1]
        self._raw_gains[row.slot] = of_gain * sigmoid(self._block.raw_gains[row.slot])
        if look:
            through_second_look(
                f, settings, row, look, self._asked + row.slot * settings.neighbour_width
            )

    def from_scores(self) -> None:
        f, block, width = self._f, self._block, self._width
        padded, scores = f.integer("padded"), f.tensor("block_scores")
        hidden = block.settings.neighbour_width
        self._clear_empty_slots(scores, padded)
        own = block.group * width * padded
        of_targets = slope_of(f, "targets") + own
        add_weight_slope(f, of_targets, (width, padded), block.contexts, scores, BLOCK)
        pointed = Term(by_rows(scores, padded), transposed(f, "targets") + own, f.integer("nodes"))
        multiply(f, self._contexts, (BLOCK, width), [pointed])
        asking = []
        if block.settings.neighbours:
            self._clear_empty_slots(self._asked, hidden)
            of_query = slope_of(f, "of_query")
            add_weight_slope(f, of_query, (width, hidden), block.queries, self._asked, BLOCK)
            asking = [Term(by_rows(self._asked, hidden), transposed(f, "of_query"), hidden)]
        multiply(f, self._queries, (BLOCK, width), asking)
        if block.settings.refinement:
            self._through_refinement()
        attention = self._through_gated_means()
        for row in block.rows():
            self._through_costs(row, attention + row.slot * padded)
            self._through_query(row)

    def _clear_empty_slots(self, slopes: Array, width: Value | int) -> None:
        for slot in self._block.empty_slots():
            for at in self._f.loop(width, LANES):
                slopes[slot * width + at] = self._f.floats(0)

    def _through_refinement(self) -> None:
        f, block, width = self._f, self._block, self._width
        size = block.settings.refinement
        hidden, unrefined = f.scratch(BLOCK * size), f.scratch(BLOCK * width)
        of_change = slope_of(f, "change_weight")
        add_weight_slope(f, of_change, (size, width), block.hidden, self._contexts, BLOCK)
        changed = Term(by_rows(self._contexts, width), transposed(f, "change_weight"), width)
        multiply(f, hidden, (BLOCK, size), [changed])
        for row in block.rows():
            gain = self._raw_gains[row.slot]
            for at in f.loop(size, LANES):
                place = row.slot * size + at
                value = block.hidden.lanes(place)
                slope = hidden.lanes(place) + gain * f.tensor("gain_weight").lanes(at)
                hidden[place] = slope = slope.where(value > 0, 0)
                slope_of(f, "hidden_bias").add(at, slope)
                slope_of(f, "gain_weight").add(at, gain * value)
        of_weight = slope_of(f, "hidden_weight")
        add_weight_slope(f, of_weight, (width, size), block.unrefined, hidden, BLOCK)
        back = Term(by_rows(hidden, size), transposed(f, "hidden_weight"), size)
        multiply(f, unrefined, (BLOCK, width), [back])
        for at in f.loop(BLOCK * width, LANES):
            self._contexts.add(at, unrefined.lanes(at))
            self._queries.add(at, unrefined.lanes(at))

    def _through_gated_means(self) -> Array:
        """Returns the slopes of the attention, [BLOCK, padded nodes]."""
        f, block, width = self._f, self._block, self._width
        sums, padded = f.scratch(BLOCK * 2 * width), f.integer("padded")
        self._clear_empty_slots(sums, 2 * width)
        for row in block.rows():
            for at in f.loop(width, LANES):
                place, (mean, divisor) = row.slot * width + at, block.mean_and_divisor(row, at)
                gate = sigmoid(block.queries.lanes(place))
                of_mean = self._contexts.lanes(place) * gate
                self._queries.add(place, of_mean * mean * (1 - gate))
                sums[place + row.slot * width] = numerator = of_mean / divisor
                sums[place + (row.slot + 1) * width] = 0 - numerator * mean
        own, attention = block.group * padded * (2 * width), f.tensor("block_attention")
        add_weight_slope(f, slope_of(f, "terms") + own, (padded, 2 * width), attention, sums, BLOCK)
        back = Term(by_rows(sums, 2 * width), transposed(f, "terms") + own, 2 * width)
        multiply(f, f.tensor("block_slopes"), (BLOCK, padded), [back])
        return f.tensor("block_slopes")

    def _through_costs(self, row: Row, attention: Array) -> None:
        f, alphas = self._f, self._f.tensor("alphas")
        price, alpha = alphas[1] * self._block.gain(row), f.variable(f.floats(0))
        for at in f.loop(f.integer("nodes"), LANES):
            merit = attention.lanes(at) * row.attention.lanes(at)
            alpha.value += merit * row.costs.lanes(at)
            attention[at] = merit * alphas[0] + row.scores.lanes(at) * price  # now the costs'
        slope_of(f, "alphas").add(0, total(alpha.value))
        with f.when(f.integer("timed") > 0):
            prices = f.variable(f.floats(0)), f.variable(f.floats(0))
            for at, *times in row.waiting_and_slack(f):
                for so_far, time in zip(prices, times, strict=True):
                    so_far.value += attention.lanes(at) * time
            for place, slope in enumerate(prices):
                slope_of(f, "time_prices").add(place, total(slope.value))

    def _through_query(self, row: Row) -> None:
        f, width = self._f, self._width
        last, first = row.ends(f, slope_of(f, "last"), slope_of(f, "first"), width)
        for at in f.loop(width, LANES):
            slope = self._queries.lanes(row.slot * width + at)
            last.add(at, slope)
            first.add(at, slope)
            slope_of(f, "gauge_weight").add(at, slope * row.gauge)
            slope_of(f, "clock_weight").add(at, slope * row.clock)
