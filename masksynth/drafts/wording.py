"""A plan as a few lines that a planner can judge at a glance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from masksynth._util.text import counted, printable
from masksynth.checkers import capacity, common, timetable
from masksynth.drafts.mentions import Mentions
from masksynth.drafts.plans import Plan, axes_of
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import Instance, Route, days_of, listed_kinds
from urs_core.problem.problem import Problem

_TOLD_APART = {"depots", "ids", "pairs", "distance_matrix", "duration_matrix", "may_serve", "name"}
_TOLD_APART |= {"working_hours", "loading_time"}  # the time of leaving shows these
_TIMES_OF_DAY = {"time_windows", "release_time"}
_MOST_PAIRS = 30


@dataclass(frozen=True)
class Wording:
    """Shows the keys that are mentioned, under the user's own titles."""

    problem: Problem
    mentions: Mentions
    titles: Mapping[str, str] = field(default_factory=dict)
    clocks: Collection[str] = ()  # keys in minutes after midnight; "time_windows" stands for all

    def text(self, plan: Plan) -> str:
        instance, keys = plan.instance, self._keys(plan.instance)
        view = builtin_view(self.problem, instance)
        lines = [self._listed(instance, keys["instance"])]
        days = days_of(plan.routes)
        for number, day in enumerate(days, 1):
            lines.append(self._heading(instance, day, number))
            trips = [day]
            if day.vehicle is not None:
                trips = [r for r in plan.routes if (r.vehicle, r.unit) == (day.vehicle, day.unit)]
            lines += _aligned(self._table(instance, view, day, trips, keys["node"]))
        if len(days) > 1:
            total = self._totals(instance, view, plan.routes, keys["node"])
            stops = total.pop("stop")
            sums = "".join(f", {title} {value}" for title, value in total.items())
            lines.append(f"In all: {counted(len(days), 'route')}, {stops}{sums}")
        lines += [self._matrix(instance, key) for key in keys["arc"]]
        return printable("\n".join(filter(None, lines)))

    def _keys(self, instance: Instance) -> dict[str, list[str]]:
        axes, shown = axes_of(self.problem), self._shown
        keys: dict[str, list[str]] = {"instance": [], "node": [], "arc": []}
        for key in instance:
            if key in shown and axes.get(key) in keys:
                keys[axes[key]].append(key)
        return keys

    @property
    def _shown(self) -> frozenset[str]:
        words = self.mentions.words
        return (words | ({"capacity"} if "demand" in words else set())) - _TOLD_APART

    def _heading(self, instance: Instance, day: Route, number: int) -> str:
        if not (kinds := listed_kinds(instance)):
            return f"Route {number}"
        kind = kinds[day.vehicle or 0]
        name = f"kind {kind['name']}" if kind["name"].isdecimal() else kind["name"]
        facts = self._listed(kind, [key for key in kind if key in self._shown])
        return f"Route {number}: {name} #{(day.unit or 0) + 1}" + (f" ({facts})" if facts else "")

    def _table(
        self, instance: Instance, view: Instance, day: Route, trips: list[Route], keys: list[str]
    ) -> list[dict[str, str]]:
        rows = self._stops(instance, view, day, trips, keys)
        for number, trip in enumerate(trips if len(trips) > 1 else (), 1):
            rows.append(self._totals(instance, view, [trip], keys, f"trip {number}: "))
        return [*rows, self._totals(instance, view, trips, keys, "total: ")]

    def _stops(
        self, instance: Instance, view: Instance, day: Route, trips: list[Route], keys: list[str]
    ) -> list[dict[str, str]]:
        words, depots = self.mentions.words, instance["depots"]
        visits = timetable.visits(view, day)
        collects = "demand" in keys and min(instance["demand"]) < 0
        aboard = iter([load for t in trips for load in capacity.loads(view, t)] if collects else ())
        jobs = {
            node: f"{end} {job}"
            for job, pair in enumerate(instance.get("pairs", ()), 1)
            for node, end in zip(pair, ("pickup", "delivery"), strict=True)
        }
        rows = []
        for place, (node, arrival, start, departure, _) in enumerate(visits):
            row = {"stop": self._name(instance, node)} | (
                {"job": jobs.get(node, "")} if jobs else {}
            )
            if node < depots and 0 < place < len(day):
                row["stop"] = f"reload at {row['stop']}"
            for key in keys:
                value = instance[key][node] if node >= depots and place < len(day) else None
                row[self._title(key)] = self._value(key, value)
            if collects:
                row["aboard after"] = self._value("", next(aboard, None))
            if "distance_matrix" in words:
                leg = instance["distance_matrix"][visits[place - 1].node][node] if place else None
                row[self._title("distance_matrix")] = self._value("", leg)
            if self.mentions.is_about_time:
                times = {
                    "arrives": arrival if place else None,
                    "starts": start,
                    "leaves": departure,
                }
                if node < depots:
                    times |= {"starts": None} | ({"leaves": None} if place >= len(day) else {})
                row |= {title: self._value("time_windows", time) for title, time in times.items()}
            is_an_end = place == len(day) or (place == 0 and depots)
            if not is_an_end or any(list(row.values())[1:]):
                rows.append(row)
        return rows

    def _totals(
        self,
        instance: Instance,
        view: Instance,
        trips: Sequence[Route],
        keys: list[str],
        lead: str = "",
    ) -> dict[str, str]:
        stops = [node for trip in trips for node in trip if node >= instance["depots"]]
        row = {"stop": lead + counted(len(stops), "stop")}
        for key in keys:
            values = [instance[key][stop] for stop in stops]
            if all(type(value) in (int, float) for value in values) and not self._is_clock(key):
                sums = [sum(v for v in values if v > 0), sum(v for v in values if v < 0)]
                row[self._title(key)] = " and ".join(_number(s) for s in sums if s) or "0"
        if "distance_matrix" in self.mentions.words:
            length = sum(common.travelled(view, t, instance["distance_matrix"]) for t in trips)
            row[self._title("distance_matrix")] = _number(length)
        return row

    def _matrix(self, instance: Instance, key: str) -> str:
        pairs = list(permutations(range(len(instance[key])), 2))
        entries = [
            f"{self._name(instance, a)} to {self._name(instance, b)}: {self._value(key, value)}"
            for a, b in pairs
            if (value := instance[key][a][b]) is not None and (value or len(pairs) <= _MOST_PAIRS)
        ]
        others = "" if len(pairs) <= _MOST_PAIRS else " (all others are 0 or no)"
        return f"{self._title(key)}: {'; '.join(entries) or 'none'}{others}"

    def _listed(self, owner: Instance, keys: list[str]) -> str:
        return ", ".join(f"{self._title(key)} {self._value(key, owner[key])}" for key in keys)

    def _name(self, instance: Instance, node: int) -> str:
        if "ids" in self.problem.planning(instance):
            return instance["ids"][node]
        if node < instance["depots"]:
            return "depot" if instance["depots"] == 1 else f"depot {node}"
        return f"customer {node}"

    def _title(self, key: str) -> str:
        usual = {"distance_matrix": "distance", "time_windows": "window", "service_time": "service"}
        return self.titles.get(key) or usual.get(key, key)

    def _is_clock(self, key: str) -> bool:
        return key in self.clocks or (key in _TIMES_OF_DAY and "time_windows" in self.clocks)

    def _value(self, key: str, value: Any) -> str:
        if isinstance(value, list):
            return (" to " if key in _TIMES_OF_DAY else ", ").join(
                self._value(key, v) for v in value
            )
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, bool):
            return "yes" if value else "no"
        return (
            common.moment(value, {"clock_times": True}) if self._is_clock(key) else _number(value)
        )


def _number(value: float) -> str:
    return f"{round(value, 4):.10g}" if abs(value) < common.NO_ROAD else "no limit"


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    titles = list(rows[0])
    cells = [titles, *([row.get(title, "") for title in titles] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
