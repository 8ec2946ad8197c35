"""A plan that is made during the day keeps what has happened.

`instance["past"]` has `now`, `out_of_service` as pairs of a kind and a unit, and `days`. That holds
a record for each vehicle that has begun, under its first customer:

- `vehicle` and `unit`, which are None where the instance lists no vehicles;
- `nodes`: its day so far, up to a customer;
- `times` and `rounding`: the times of its way so far, and by how much they may be off;
- `aboard`: the customers whose goods it carries;
- `then`: "trip" while it may serve more on this trip, "depot" once it is on its way there, "end"
  once it is on its way to where its day ends, and "stop" if it is out of service.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from .common import Instance, Route, kind_of, listed, moment, named, past_of
from .timetable import is_over


def check(instance: Instance, days: Sequence[Any]) -> list[str]:
    """What is wrong with these days, whatever the others are."""
    records, violations = instance["past"]["days"], []
    for day in days:
        if record := past_of(instance, day):
            faults = _faults(instance, day, record)
            violations += [f"route {listed(day, instance)} {fault}" for fault in faults]
        violations += [
            _undone(instance, records[node])
            for node in day
            if node in records and records[node] is not record
        ]
    return violations


def check_whole(instance: Instance, days: Sequence[Any]) -> list[str]:
    """No vehicle that has begun is forgotten, and none that is out of service sets out."""
    past, served = instance["past"], {node for day in days for node in day}
    forgotten = [record for first, record in past["days"].items() if first not in served]
    return [_undone(instance, record) for record in forgotten] + [
        f"route {listed(day, instance)} uses {vehicle_name(instance, *driver)}, "
        "which is out of service"
        for driver in past["out_of_service"]
        for day in days
        if (day.vehicle, day.unit) == driver and not past_of(instance, day)
    ]


def needs_goods(instance: Instance, node: int) -> bool:
    """Whether a stop can be served only by a trip that has loaded for it."""
    return "pairs" not in instance and not ("demand" in instance and instance["demand"][node] < 0)


def _trip_left(instance: Instance, day: Route, record: Instance) -> float:
    """When the last trip of a record left its depot."""
    place = max(place for place, node in enumerate(record["nodes"]) if node == day[0])
    return record["times"][3 * (place + ("start_place" in kind_of(instance, day))) + 2]


def _faults(instance: Instance, day: Any, record: Instance) -> Iterator[str]:
    now, later = moment(instance["past"]["now"], instance), day[len(record["nodes"]) :]
    driver = record["vehicle"], record["unit"]
    if record["vehicle"] is not None and (day.vehicle, day.unit) != driver:
        yield f"was begun by {vehicle_name(instance, *driver)} before {now}, and stays with it"
    if later and record["then"] in ("end", "stop"):
        state = "out of service" if record["then"] == "stop" else "done for the day"
        yield f"goes on, but at {now} its vehicle was {state}"
        return
    on_trip = list(takewhile(lambda node: node != day[0], later))
    for node in record["aboard"]:
        if node not in on_trip:
            yield f"must serve customer {named(node, instance)}, whose goods are aboard"
    releases, left = instance.get("release_time"), _trip_left(instance, day, record)
    for node in on_trip:
        is_unready = releases and is_over(releases[node], left)
        if record["then"] == "depot":
            yield f"serves customer {named(node, instance)} on a trip that was over at {now}"
        elif node not in record["aboard"] and (needs_goods(instance, node) or is_unready):
            yield (
                f"serves customer {named(node, instance)} on a trip that left without it, "
                f"at {moment(left, instance)}"
            )


def _undone(instance: Instance, record: Instance) -> str:
    return (
        f"{vehicle_name(instance, record['vehicle'], record['unit'])} had served or set out for "
        f"{listed(record['nodes'], instance)} by {moment(instance['past']['now'], instance)}, "
        "so its route must begin in that way"
    )


def vehicle_name(instance: Instance, index: int | None, unit: int | None) -> str:
    if index is None or unit is None:
        return "a vehicle"
    return f"vehicle {instance['vehicles'][index]['name']} #{unit + 1}"
