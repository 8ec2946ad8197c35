"""Random sketches, and small changes to them. Only what the rule mentions is varied."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from masksynth.drafts.mentions import Mentions
from masksynth.drafts.plans import Sketch, Trip, axes_of
from masksynth.drafts.scales import Scale, flattened, mapped, on_grid
from masksynth.specs.subsets import units_of
from urs_core.instances.plain import Instance, listed_kinds
from urs_core.problem.problem import Problem

SOURCE_CUSTOMERS = 44
_USUALLY_MOST = 12  # customers in a plan, unless the rule mentions a larger number
_LEAST_AMOUNT = 10  # a column that stays below it is a grade or a code, and is never stretched
_NEVER_VARIED = {"depots", "ids", "pairs", "coordinates", "coordinates_2", "duration_matrix"}
_VARIED_OF_A_KIND = ("capacity",)


class Cell(NamedTuple):
    """One value of an instance: `instance[key][place[0]]...`, or a key of the kind `place[0]`."""

    key: str
    place: tuple[int, ...]
    of_kind: bool = False


class Change(NamedTuple):
    sketch: Sketch
    what: str  # a key, or a word for the move
    cell: Cell | None = None  # if it is a number that has changed


class Sampler:
    """`sources` are larger instances to take customers from. `fixed` keys keep their value.

    `stretch` is for sources like a user's sheet. Values then go a little beyond theirs, to the
    rule's numbers, and at first vehicles stay as the user knows them.
    """

    def __init__(
        self,
        problem: Problem,
        sources: Sequence[Instance],
        mentions: Mentions,
        fixed: Mapping[str, Any],
        rng: random.Random,
        stretch: bool = False,
    ) -> None:
        self.problem, self._rng, self._mentions = problem, rng, mentions
        self._axes, self._fixed, self._stretch = axes_of(problem), fixed, stretch
        self._own = {attribute.name: attribute for attribute in problem.attributes}
        self._sources = [{**source, **fixed} for source in _on_grids(problem, sources)]
        first = self._sources[0]
        read = mentions.words - _NEVER_VARIED - fixed.keys()
        if "coordinates" in mentions.words:  # legs must then stay those between the points
            read -= {"distance_matrix"}
        self._keys = sorted(key for key in read if key in first and key in self._axes)
        of_kinds = [*_VARIED_OF_A_KIND, *(a.name for a in problem.vehicle_attributes)]
        self._kind_keys = sorted(read.intersection(of_kinds)) if listed_kinds(first) else []
        varied = self._keys if stretch else self._keys + self._kind_keys
        self.scales = {key: self._scale(key) for key in varied}
        self._columns = [k for k in self._keys if self._axes[k] == "node" and k != "time_windows"]
        limits = [self.scales[k].high for k in self._keys if self._axes[k] == "instance"]
        counts = [n for n in (*mentions.numbers, *limits) if n <= SOURCE_CUSTOMERS - 4]
        self._most = max(_USUALLY_MOST, int(max(counts, default=0)) + 4)

    def go_further(self) -> None:
        """From now on reach every number that is mentioned, however unlike today's values it is."""
        self.scales = {key: self._scale(key, far=True) for key in self._keys + self._kind_keys}

    def fresh(self) -> Sketch:
        rng = self._rng
        instance = rng.choice(self._sources)
        units = units_of(instance)
        most = rng.choice((2, 3, 4, 4, 6, 8, _USUALLY_MOST, self._most, 2 * self._most))
        wanted = -(-rng.randint(most // 2, most) // len(units[0]))
        ids, words = instance.get("ids"), self._mentions.words
        named = [u for u in units if ids and ids[u[0]] in words and rng.random() < 0.8]
        chosen = [
            *named,
            *(u for u in rng.sample(units, min(wanted, len(units))) if u not in named),
        ]
        chosen = chosen[: max(wanted, len(named))]
        rng.shuffle(chosen)
        count = 1 if self.problem.one_route else rng.choice((1, 1, 1, 2, 2, 3, 4, 6, len(chosen)))
        hands: list[list[int]] = [[] for _ in range(min(count, len(chosen)))]
        evenly = len(chosen) if rng.random() < 0.4 else len(hands)
        for place, unit in enumerate(chosen):
            (hands[place % len(hands)] if place < evenly else rng.choice(hands)).extend(unit)
        instance = self._restyled(instance, [stop for hand in hands for stop in hand])
        order = rng.choice(self._columns) if self._columns and rng.random() < 0.25 else None
        reloads, start = rng.choice((0, 0.5, 1)), self._start(instance)
        trips = []
        for hand in hands:
            rng.shuffle(hand)
            if order:
                hand.sort(key=lambda stop: instance[order][stop] or 0, reverse=rng.random() < 0.5)
            start = start if rng.random() < 0.4 else self._start(instance)
            trips.append(Trip(tuple(hand), start, rng.random() < reloads))
        return Sketch(instance, tuple(trips))

    def changed(self, sketch: Sketch) -> Change:
        rng = self._rng
        if self.scales and rng.random() < 0.5:
            cell = self._cell(sketch)
            scale = self.scales[cell.key]
            after = with_value(sketch, cell, scale.draw(rng))
            return Change(after, cell.key, None if scale.names else cell)
        units, served = units_of(sketch.instance), sketch.stops
        here = rng.choice([unit for unit in units if unit[0] in served])
        spare = [unit for unit in units if unit[0] not in served]
        move = rng.choice(("more", "more", "more", "fewer", "order", "order", "route", "vehicle"))
        if move == "more" and spare and len(served) < 2 * self._most:
            unit = rng.choice(spare)
            if rng.random() < 0.6:  # a stop like one that is there is likelier to be allowed
                for key in self._columns:
                    value = sketch.instance[key][here[0]]
                    sketch = with_value(sketch, Cell(key, (unit[0],)), value)
            return Change(self._placed(sketch, unit), "stops")
        if move == "fewer" and len(served) > len(here):
            return Change(without(sketch, here), "stops")
        if move == "vehicle":
            trips, place = list(sketch.trips), rng.randrange(len(sketch.trips))
            trips[place] = Trip(
                trips[place].stops, self._start(sketch.instance), rng.random() < 0.5
            )
            return Change(sketch._replace(trips=tuple(trips)), "vehicle")
        if move == "route" and len(sketch.trips) > 1 and rng.random() < 0.3:
            trips = rng.sample(sketch.trips, len(sketch.trips))
            return Change(sketch._replace(trips=tuple(trips)), "order")
        return Change(self._placed(without(sketch, here), here), "order")

    def smaller(self, sketch: Sketch) -> Iterator[Sketch]:
        """With a stop or a trip less. Another stop may take over its amount, so a tie stays."""
        served, trips = sketch.stops, sketch.trips
        for unit in units_of(sketch.instance):
            if unit[0] not in served or len(served) == len(unit):
                continue
            yield (rest := without(sketch, unit))
            company = next(trip.stops for trip in trips if unit[0] in trip.stops)
            heirs = [stop for stop in (*company, *served) if stop not in unit][:2]
            for key in (key for key in self._columns if not self.scales[key].names):
                for heir in heirs:
                    total = (sketch.instance[key][unit[0]] or 0) + (sketch.instance[key][heir] or 0)
                    if self.scales[key].low <= total <= self.scales[key].high:
                        yield with_value(rest, Cell(key, (heir,)), total)
        for place in range(1, len(trips)):
            joined = trips[place - 1]._replace(stops=trips[place - 1].stops + trips[place].stops)
            yield sketch._replace(trips=(*trips[: place - 1], joined, *trips[place + 1 :]))

    def _start(self, instance: Instance) -> int:
        return self._rng.randrange(len(listed_kinds(instance)) or instance["depots"] or 1)

    def _placed(self, sketch: Sketch, unit: list[int]) -> Sketch:
        """With these stops anywhere on one trip, which may be a new one."""
        rng, trips = self._rng, list(sketch.trips)
        if not trips or (not self.problem.one_route and rng.random() < 0.25):
            new = Trip(tuple(unit), self._start(sketch.instance), rng.random() < 0.5)
            trips.insert(rng.randint(0, len(trips)), new)
        else:
            (place,) = rng.choices(range(len(trips)), [len(trip.stops) for trip in trips])
            stops = list(trips[place].stops)
            for stop in unit:
                stops.insert(rng.randint(0, len(stops)), stop)
            trips[place] = trips[place]._replace(stops=tuple(stops))
        return sketch._replace(trips=tuple(trips))

    def _restyled(self, instance: Instance, stops: list[int]) -> Instance:
        """Columns of one or two values: independent ones would break most rules on long routes."""
        rng, sketch = self._rng, Sketch(instance, ())
        for key in self._columns:
            if rng.random() < 0.5:
                few = [self.scales[key].draw(rng) for _ in range(2)]
                rare = rng.choice((0, 0.2, 0.5))
                for stop in stops:
                    sketch = with_value(sketch, Cell(key, (stop,)), few[rng.random() < rare])
        return sketch.instance

    def _cell(self, sketch: Sketch) -> Cell:
        rng = self._rng
        key, trip = rng.choice(list(self.scales)), rng.choice(sketch.trips)
        if key in self._kind_keys:
            return Cell(key, (trip.start,), of_kind=True)
        if self._axes[key] == "instance":
            return Cell(key, ())
        stop = rng.choice(sketch.stops)
        if self._axes[key] == "node":
            return Cell(key, (stop, rng.randrange(2)) if key == "time_windows" else (stop,))
        kinds = listed_kinds(sketch.instance)
        tour = [kinds[trip.start]["depot"] if kinds else trip.start, *trip.stops]
        place = rng.randrange(len(tour))
        ends = [tour[place - 1], tour[place]]
        if key in self._own and (self.scales[key].names or rng.random() < 0.5):
            ends = rng.sample(sketch.stops, 2) if len(sketch.stops) > 1 else [stop, stop]
        return Cell(key, tuple(ends))

    def _scale(self, key: str, far: bool = False) -> Scale:
        seen = [value for source in self._sources for value in _values(source, key, self._axes)]
        own = self._own.get(key)
        scale = Scale(names=own.values) if own and own.values else Scale.of(seen)
        if scale.names:
            return replace(
                scale, favourites=tuple(n for n in scale.names if n in self._mentions.words)
            )
        low, high, numbers = scale.low, scale.high, sorted(self._mentions.numbers)
        unit = (
            own.unit if own else self.problem.fields[key].unit if key in self.problem.fields else ""
        )
        alike = [
            value
            for name, value in self._fixed.items()
            if self._own[name].unit == unit != "number" and not self._own[name].values
        ]
        is_leg = self._axes.get(key) == "arc" and not own
        if is_leg:
            low, high = scale.step, max([2 * high, *alike])
        if self._stretch or (far and not own):
            is_amount = high >= _LEAST_AMOUNT or is_leg or not own
            near = [n for n in numbers if is_amount and (far or n <= 2 * high)]
            reach = max([*near, *(alike if unit != "distance" else ())], default=0)
            low, high = min(low, 0) if low == high else low, max(high, reach + scale.step)
        whole = scale.step == 1 and (not own or own.integers)
        favourites = tuple(n for n in numbers if low <= n <= high and not (whole and n % 1))
        return Scale(low, high, scale.step, favourites=favourites)


def value_at(sketch: Sketch, cell: Cell) -> Any:
    if cell.of_kind:
        return sketch.instance["vehicles"][cell.place[0]][cell.key]
    value = sketch.instance[cell.key]
    for index in cell.place:
        value = value[index]
    return value


def with_value(sketch: Sketch, cell: Cell, value: Any) -> Sketch:
    """A copy that shares all that has not changed. What must agree with the value follows it."""
    instance, (key, place, _) = dict(sketch.instance), cell
    if cell.of_kind:
        kind = instance["vehicles"][place[0]] | {key: value}
        instance["vehicles"] = _replaced(instance["vehicles"], place, kind)
    elif key == "demand" and "pairs" in instance:
        pair = next(pair for pair in instance["pairs"] if place[0] in pair)
        for node, sign in zip(pair, (-1, 1), strict=True):
            instance[key] = _replaced(instance[key], (node,), sign * abs(value))
    elif key == "time_windows":
        window = _replaced(instance[key][place[0]], place[1:], value)
        instance[key] = _replaced(
            instance[key], place[:1], window if window[0] <= window[1] else [value] * 2
        )
    elif len(place) == 2:
        a, b = place
        before, changes = instance[key][a][b], {key: value}
        if key == "distance_matrix" and "duration_matrix" in instance:
            pace = instance["duration_matrix"][a][b] / (before or 1)
            changes["duration_matrix"] = math.ceil(value * pace)
        legs = [] if a == b else [(a, b), (b, a)] if before == instance[key][b][a] else [(a, b)]
        for leg, (matrix, entry) in product(legs, changes.items()):
            instance[matrix] = _replaced(instance[matrix], leg, entry)
    else:
        instance[key] = _replaced(instance[key], place, value)
    return Sketch(instance, sketch.trips)


def without(sketch: Sketch, stops: Sequence[int]) -> Sketch:
    trips = (t._replace(stops=tuple(s for s in t.stops if s not in stops)) for t in sketch.trips)
    return sketch._replace(trips=tuple(trip for trip in trips if trip.stops))


def _replaced(nested: Any, place: Sequence[int], value: Any) -> Any:
    if not place:
        return value
    copy = list(nested)
    copy[place[0]] = _replaced(nested[place[0]], place[1:], value)
    return copy


def _values(instance: Instance, key: str, axes: Mapping[str, str]) -> Iterator[Any]:
    if key not in instance:
        return (kind[key] for kind in instance["vehicles"])
    return flattened(instance[key][instance["depots"] :] if axes[key] == "node" else instance[key])


def _on_grids(problem: Problem, sources: Sequence[Instance]) -> list[Instance]:
    axes, snapped = axes_of(problem), [dict(source) for source in sources]
    for key in (key for key in sources[0] if key in axes and key not in ("ids", "coordinates")):
        scale = Scale.of(value for source in sources[:4] for value in _values(source, key, axes))
        if scale.names or key == "pairs":
            continue
        for source in snapped:  # what is not 0 stays so, as a capacity must
            source[key] = mapped(
                source[key], lambda v, step=scale.step: on_grid(v, step) or (step if v > 0 else 0)
            )
    return snapped
