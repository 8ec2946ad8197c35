"""Each vehicle's day in figures: its time, its distance, the parts of its cost, and its totals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from masksynth._util.text import csv_cell
from masksynth.checkers.vehicles import cost_parts
from masksynth.solving.sheets.days import DriverDay, SheetPlan, amount
from masksynth.solving.sheets.stop_list import BROKEN_RULES, csv_text, violations_cell
from urs_core.instances.plain import listed_kinds, trips_of

TIMES = ("shift", "driving", "service", "waiting", "break", "overtime")
COSTS = ("fixed_cost", "distance_cost", "time_cost", "overtime_cost", "spec_cost", "penalties")


@dataclass(frozen=True)
class Figures:
    """Of one vehicle, of the unserved orders, or of the whole plan."""

    orders: int
    distance: float
    times: dict[str, float]  # of TIMES; the four after the shift add up to it
    costs: dict[str, float]  # of COSTS
    totals: dict[str, float]  # what is delivered and collected, and the spec's attributes

    @property
    def cost(self) -> float:
        return sum(self.costs.values())


class PlanSummary:
    """The costs of `days` and `unserved` add up to the objective, unless that is a prize."""

    def __init__(self, plan: SheetPlan) -> None:
        self._plan, self._own_cost = plan, plan.spec.own_cost_for(plan.file.instance)
        self._per_order, self._per_leg = self._amounts()
        self.priced = not plan.file.problem.maximises
        self.days = list(map(self._of_day, plan.days))
        self.unserved = self._of_unserved()
        self.whole = Figures(
            sum(day.orders for day in self.days),
            sum(day.distance for day in self.days),
            _added(TIMES, [day.times for day in self.days]),
            _added(COSTS, [each.costs for each in (*self.days, self.unserved)]),
            _added(self.unserved.totals, [day.totals for day in self.days]),
        )

    def _amounts(self) -> tuple[dict[str, Sequence[float]], dict[str, Sequence[Sequence[float]]]]:
        """All that has a total, by its column's title: for each node, and for each leg."""
        plan, per_order, per_leg = self._plan, dict[str, Any](), dict[str, Any]()
        if demand := plan.instance.get("demand"):
            per_order["delivered"] = [max(each, 0) for each in demand]
            if min(demand) < 0:
                per_order["collected"] = [max(-each, 0) for each in demand]
        if "prize" in plan.instance:
            per_order["prize"] = plan.instance["prize"]
        for attribute in plan.file.problem.attributes:
            if not attribute.values and attribute.per in ("customer", "pair"):
                into = per_order if attribute.per == "customer" else per_leg
                into[f"total_{attribute.name}"] = plan.file.instance[attribute.name]
        return per_order, per_leg

    def _totals(self, orders: list[int], legs: list[tuple[int, int]]) -> dict[str, float]:
        totals = {key: sum(each[node] for node in orders) for key, each in self._per_order.items()}
        return totals | {
            key: sum(matrix[here][there] or 0 for here, there in legs)
            for key, matrix in self._per_leg.items()
        }

    def _of_day(self, day: DriverDay) -> Figures:
        plan, stops = self._plan, day.stops
        nodes = [stop.node for stop in stops]
        orders = list(filter(plan.is_order, nodes))
        times = {
            "shift": stops[-1].departure - stops[0].arrival,
            "driving": sum(b.arrival - a.departure - b.rested for a, b in pairwise(stops)),
            "service": sum(stop.departure - stop.start for stop in stops),
            "waiting": sum(stop.wait for stop in stops),
            "break": sum(stop.rested for stop in stops),
        }
        times["overtime"] = max(times["shift"] - day.kind.get("overtime_after", times["shift"]), 0)
        parts = cost_parts(plan.instance, day.route)
        costs = dict.fromkeys(COSTS, 0.0) | {f"{part}_cost": cost for part, cost in parts.items()}
        if self._own_cost:
            trips = trips_of([day.route]) if listed_kinds(plan.file.instance) else [day.route]
            costs["spec_cost"] = self._own_cost.total([*trips])
        totals = self._totals(orders, list(pairwise(nodes)))
        return Figures(len(orders), stops[-1].distance, times, costs, totals)

    def _of_unserved(self) -> Figures:
        orders = [customer.node for customer in self._plan.result.unserved]
        costs = dict.fromkeys(COSTS, 0.0)
        if penalties := self._plan.instance.get("penalty"):
            costs["penalties"] = sum(penalties[node] or 0 for node in orders)
        return Figures(len(orders), 0, dict.fromkeys(TIMES, 0), costs, self._totals(orders, []))


def summary_sheet(plan: SheetPlan, summary: PlanSummary) -> str:
    """A row for each vehicle and one for the unserved, so that each column's sum is the plan's."""
    costs = [*COSTS, "cost"] if summary.priced else []
    verdict = [] if plan.result.feasible else [BROKEN_RULES]
    titles = ["route", "vehicle", "vehicle_number", "orders", "start", "end", "hours", *TIMES]
    titles += ["distance", *costs, *summary.whole.totals, *verdict]
    rows = []
    for day, figures in zip(plan.days, summary.days, strict=True):
        vehicle, number = day.vehicle_cells
        row = {"route": day.number, "vehicle": csv_cell(vehicle), "vehicle_number": number}
        row |= {"start": plan.time(day.stops[0].arrival), "end": plan.time(day.stops[-1].departure)}
        if plan.timed:
            row |= {key: amount(time) for key, time in figures.times.items()}
            row["hours"] = amount(figures.times["shift"] / 60) if plan.in_minutes else ""
        broken = plan.other_violations * (day.number == 1) + plan.violations_by_day[day.number]
        rows.append(row | _cells(figures) | {BROKEN_RULES: violations_cell(broken)})
    if summary.unserved.orders:
        broken = [] if plan.days else plan.other_violations
        row = {"route": "unserved", BROKEN_RULES: violations_cell(broken)}
        rows.append(row | _cells(summary.unserved))
    return csv_text([titles, *([row.get(title, "") for title in titles] for row in rows)])


def _cells(figures: Figures) -> dict[str, object]:
    """Costs have more digits than other amounts, so that they still add up."""
    costs = figures.costs | {"cost": figures.cost}
    amounts = {"orders": figures.orders, "distance": figures.distance, **figures.totals}
    cells: dict[str, object] = {key: amount(value) for key, value in amounts.items()}
    return cells | {key: f"{cost:.12g}" for key, cost in costs.items()}


def _added(keys: Iterable[str], parts: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {key: sum(part[key] for part in parts) for key in keys}
