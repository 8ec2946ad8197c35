"""`adjust_scores` backwards. As in torch, no gradient passes through the features."""

from urs_core.policies.simd.function import Function
from urs_core.policies.simd.products import Term, add_product, by_rows, multiply
from urs_core.policies.simd.values import LANES, Array
from urs_core.policies.urs.compiled.neighbourhood import FEATURES, SecondLook
from urs_core.policies.urs.compiled.row import Row
from urs_core.policies.urs.compiled.slopes import add_weight_slope, slope_of, transposed
from urs_core.policies.urs.settings import URSSettings


def through_second_look(
    f: Function, settings: URSSettings, row: Row, look: SecondLook, asked: Array
) -> None:
    """From the slopes in the row's scores to the tables', and to those of its query in `asked`."""
    slots, hidden = 1 + settings.neighbours, settings.neighbour_width
    first, mixed, second = (f.scratch(slots * hidden) for _ in range(3))
    overall, mean = f.scratch(hidden), f.scratch(hidden)
    for at in f.loop(hidden, LANES):
        of_output, of_overall = f.variable(f.floats(0)), f.variable(f.floats(0))
        for slot in f.loop(slots):
            change = row.scores[look.nodes[slot]].where(slot < look.used, 0)
            value = look.second.lanes(slot * hidden + at)
            slope = (change * f.tensor("output").lanes(at)).where(value > 0, 0)
            second[slot * hidden + at] = slope
            of_output.value += change * value
            of_overall.value += slope
        slope_of(f, "output").add(at, of_output.value)
        overall[at] = of_overall.value

    square = hidden, hidden
    add_weight_slope(f, slope_of(f, "nearby"), square, look.mixed, second, slots)
    add_weight_slope(f, slope_of(f, "own"), square, look.first, second, slots)
    add_weight_slope(f, slope_of(f, "overall"), square, look.mean, overall, 1)
    from_overall = Term(by_rows(overall, hidden), transposed(f, "overall"), hidden)
    multiply(f, mean, (1, hidden), [from_overall])
    from_second = by_rows(second, hidden)
    multiply(f, mixed, (slots, hidden), [Term(from_second, transposed(f, "nearby"), hidden)])
    terms = [
        Term(from_second, transposed(f, "own"), hidden),
        Term(by_rows(look.closeness, LANES), mixed, slots),
    ]
    multiply(f, first, (slots, hidden), terms, lambda slot, at: look.shares[slot] * mean.lanes(at))

    learned = slope_of(f, "of_node") + row.group * f.integer("nodes") * hidden
    for at in f.loop(hidden, LANES):
        context = f.variable(f.floats(0))
        for slot in f.loop(slots):
            place = slot * hidden + at
            first[place] = slope = first.lanes(place).where(look.first.lanes(place) > 0, 0)
            slope_of(f, "of_rank").add(place, slope)
            learned.add(look.nodes[slot] * hidden + at, slope)
            context.value += slope
        asked[at] = context.value
        slope_of(f, "of_problem").add(at, context.value)
        for number, feature in enumerate(look.of_row):
            slope_of(f, "of_row").add(at + number * hidden, feature * context.value)
    add_product(
        f,
        slope_of(f, "of_features"),
        (FEATURES, hidden),
        lambda start: Term(by_rows(look.features + start * LANES, LANES), first, slots),
    )
