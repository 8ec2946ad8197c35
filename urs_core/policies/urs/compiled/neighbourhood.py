"""One row's second look at its nearest nodes, with a candidate in each lane."""

from typing import NamedTuple

from urs_core.policies.simd.function import Function
from urs_core.policies.simd.maths import exp, highest, log, lowest, total
from urs_core.policies.simd.products import TILE, Term, by_columns, by_rows, multiply
from urs_core.policies.simd.values import BITS, FLOAT, INDEX, LANES, Array, Value
from urs_core.policies.urs.compiled.row import Row
from urs_core.policies.urs.neighbourhood import FAR, SPACE_FEATURES, TIME_FEATURES
from urs_core.policies.urs.settings import URSSettings

FEATURES = TILE * -(-(SPACE_FEATURES + TIME_FEATURES) // TILE)  # with padding
_NEVER = 3e38


class _Candidates(NamedTuple):
    """The row's home, and then its nearest nodes. Home also fills up a tiny instance's."""

    stored: Array  # the nodes, for loops
    nodes: list[Value]
    used: Value  # how many, without the filling
    open: Value  # 1 for an allowed customer, else 0
    stored_open: Array
    open_count: Value

    def arcs_to(self, f: Function, matrix: Array, place: Value) -> Value:
        """From each candidate to the one at `place`."""
        starts = [node * f.integer("nodes") for node in self.nodes]
        return (matrix + self.stored[place]).gather(starts)

    def onward_to(self, f: Function, place: Value) -> Value:
        """1 where that move is to another, open one, else 0."""
        return self.stored_open[place].where(f.lane_numbers(0 - place).differs(0), 0)


class SecondLook(NamedTuple):
    """What the gradient needs of it. Each layer is [slots, hidden width]."""

    nodes: Array
    used: Value
    features: Array  # [FEATURES, LANES]
    of_row: list[Value]
    closeness: Array  # [to, LANES]
    shares: Array  # of the mean, [LANES]
    first: Array
    mixed: Array
    mean: Array  # [hidden width]
    second: Array


def adjust_scores(f: Function, settings: URSSettings, row: Row, asked: Array) -> SecondLook:
    """Add to the candidates' scores. `asked` is the row's query, in the hidden width."""
    slots, hidden = 1 + settings.neighbours, settings.neighbour_width
    near = _candidates(f, row, slots)
    features = f.scratch(FEATURES * LANES)
    closeness, context = f.scratch(slots * LANES), f.scratch(hidden)
    of_candidates, of_row = _space(f, row, near, closeness)
    for place, feature in enumerate(of_candidates):
        features[place * LANES] = feature
    with f.when(f.integer("timed") > 0):
        for place, feature in enumerate(_time(f, row, near), SPACE_FEATURES):
            features[place * LANES] = feature
    for at in f.loop(hidden, LANES):
        value = f.tensor("of_problem").lanes(at) + asked.lanes(at)
        for place, feature in enumerate(of_row):
            value += feature * f.tensor("of_row").lanes(at + place * hidden)
        context[at] = value

    learned = f.tensor("of_node") + row.group * f.integer("nodes") * hidden
    first, mixed, second = (f.scratch(slots * hidden) for _ in range(3))
    depth = SPACE_FEATURES + TIME_FEATURES * f.integer("timed")
    multiply(
        f,
        first,
        (slots, hidden),
        [Term(by_columns(features, LANES), f.tensor("of_features"), depth)],
        start=lambda slot, at: (
            context.lanes(at)
            + f.tensor("of_rank").lanes(at + slot * hidden)
            + learned.lanes(near.stored[slot] * hidden + at)
        ),
        relu=True,
    )
    multiply(f, mixed, (slots, hidden), [Term(by_columns(closeness, LANES), first, slots)])
    mean, overall, shares = f.scratch(hidden), f.scratch(hidden), f.scratch(LANES)
    shares[0] = near.open / near.open_count.at_least(1)
    multiply(f, mean, (1, hidden), [Term(by_rows(shares, slots), first, slots)])
    multiply(f, overall, (1, hidden), [Term(by_rows(mean, hidden), f.tensor("overall"), hidden)])
    terms = [
        Term(by_rows(mixed, hidden), f.tensor("nearby"), hidden),
        Term(by_rows(first, hidden), f.tensor("own"), hidden),
    ]
    multiply(f, second, (slots, hidden), terms, lambda _, at: overall.lanes(at), relu=True)
    for slot in f.loop(near.used):
        change = f.floats(0)
        for column in range(0, hidden, LANES):
            change += second.lanes(slot * hidden + column) * f.tensor("output").lanes(column)
        row.scores[near.stored[slot]] += total(change)
    return SecondLook(
        near.stored, near.used, features, of_row, closeness, shares, first, mixed, mean, second
    )


def _candidates(f: Function, row: Row, slots: int) -> _Candidates:
    """As `lowest_in_row` does, this puts each key's column in its last bits."""
    size, keys = f.integer("nodes"), f.tensor("spare")
    columns = f.integer("column_bits").to(BITS, "trunc")
    for at in f.loop(size, LANES):
        numbers = f.lane_numbers(at)
        bits = (row.costs.lanes(at) - row.excluded.lanes(at) + 1e-20).to(BITS, "bitcast")
        wanted = (f.lane_numbers(at - size) < 0) & f.lane_numbers(at - row.home).differs(0)
        keys[at] = ((bits & (-1 - columns)) | numbers).to(FLOAT, "bitcast").where(wanted, _NEVER)
    stored, count = f.scratch(slots, INDEX), size.at_most(slots)
    stored[0] = row.home
    previous = f.variable(f.floats(-_NEVER).lane(0))
    for slot in f.loop(slots, start=1):
        least = f.variable(f.floats(_NEVER))
        for at in f.loop(size, LANES):
            key = keys.lanes(at)
            least.value = key.where(key > previous.value, _NEVER).at_most(least.value)
        previous.value = lowest(least.value)
        node = (previous.value.to(BITS, "bitcast") & columns).to(INDEX, "sext")
        stored[slot] = node.where(previous.value < _NEVER, row.home)
    nodes = [stored[slot] for slot in range(slots)]
    counted = (f.lane_numbers() > 0) & (f.lane_numbers(0 - count) < 0)
    is_open, stored_open = (row.excluded.gather(nodes).equals(0) & counted), f.scratch(LANES)
    stored_open[0] = opened = is_open.as_float()
    return _Candidates(stored, nodes, count, opened, stored_open, total(opened))


def _space(
    f: Function, row: Row, near: _Candidates, closeness: Array
) -> tuple[list[Value], list[Value]]:
    """The candidates' features and the row's. It fills closeness [to, LANES]."""
    costs, legs = row.matrix(f, "costs"), row.onward(f, "costs").gather(near.nodes)
    count = near.open_count.at_least(1)
    spacing = total(legs * near.open) / count + 1e-4
    way_home, per_spacing = legs.lane(0), 1 / spacing
    legs *= per_spacing
    crowd, nearest, nearness, back, to_first = (f.variable(f.floats(0)) for _ in range(5))
    for to in f.loop(len(near.nodes)):
        arcs, onward = near.arcs_to(f, costs, to), near.onward_to(f, to)
        between = (arcs * per_spacing).at_most(FAR)
        back.value = arcs.where(to.equals(0), back.value)
        to_first.value = between.where(to.equals(1), to_first.value)
        closeness[to * LANES] = close = exp(-3 * between) * onward
        crowd.value += close
        nearer = (FAR - between) * onward
        nearest.value = nearest.value.at_least(nearer)
        nearness.value += nearer
    per_crowd = 1 / (crowd.value + 0.05)
    for at in f.loop(len(near.nodes) * LANES, LANES):
        closeness[at] = closeness.lanes(at) * per_crowd
    loads = row.by_node(f, "loads").gather(near.nodes)
    known = row.scores.gather(near.nodes) + row.excluded.gather(near.nodes)
    features = [
        legs.at_most(FAR) - 1,
        log(legs + 0.05).at_most(2),
        near.open,
        ((back.value - way_home) * per_spacing).within(-FAR, FAR),
        2 * back.value,
        2 * (FAR - nearest.value).at_most(2) - 1,
        FAR - 1 - nearness.value / count,
        log(crowd.value + 0.01),
        (to_first.value - 1) * near.stored_open[1],
        4 * loads,
        2 * (loads / (row.gauge + 1e-3)).within(-1, 1),
        row.by_node(f, "worth").gather(near.nodes),
        ((known - highest(known)) * 10).at_least(-3) + 1,
    ]
    left = f.variable(f.floats(0))
    for at in f.loop(f.integer("nodes"), LANES):
        left.value += row.excluded.lanes(at).equals(0).as_float()
    of_row = [
        log(spacing) + 2.5,
        2 * way_home,
        2 * row.gauge - 1,
        2 * total(left.value) / f.integer("nodes").as_float() - 1,
        2 * near.open_count / near.used.as_float() - 1,
        log(way_home * per_spacing + 0.1),
    ]
    return features, of_row


def _time(f: Function, row: Row, near: _Candidates) -> list[Value]:
    all_opens, all_closes = row.by_node(f, "opens"), row.by_node(f, "closes")
    opens, closes = all_opens.gather(near.nodes), all_closes.gather(near.nodes)
    service = row.by_node(f, "service").gather(near.nodes)
    travel, legs = row.matrix(f, "travel"), row.onward(f, "travel").gather(near.nodes)
    count = near.open_count.at_least(1)
    per_stop = 1 / (total((legs + service) * near.open) / count + 1e-4)
    arrival = legs + row.clock
    leaving = arrival.at_least(opens) + service
    reachable, soonest = f.variable(f.floats(0)), f.variable(f.floats(0))
    for to in f.loop(len(near.nodes)):
        later, node = near.arcs_to(f, travel, to) + leaving, near.stored[to]
        in_time = near.onward_to(f, to).where(later < all_closes[node], 0)
        next_start = (later.at_least(all_opens[node]) - leaving) * per_stop
        reachable.value += in_time
        soonest.value = soonest.value.at_least((FAR - next_start) * in_time)
    slack = (closes - arrival).at_least(0)
    return [
        log((opens - arrival).at_least(0) * per_stop + 1),
        log(slack * per_stop + 1) - 1,
        4 * (leaving - row.clock).at_most(1),
        2 * slack,
        4 * reachable.value / count - 2,
        FAR - 1 - soonest.value,
    ]
