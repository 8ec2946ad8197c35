"""A plan as GeoJSON: a line for each route, and a point for each depot, order and place."""

import json
from typing import Any

from masksynth.solving.sheets.days import SheetPlan


def geojson(plan: SheetPlan, lon_lat: list[list[float]]) -> str:
    lines, about = [], dict[int, dict[str, Any]]()
    for day in plan.days:
        driver = {"route": day.number, "vehicle": day.kind["name"]}
        path = [lon_lat[stop.node] for stop in day.stops]
        length = round(day.stops[-1].distance, 3)
        if len(path) > 1:
            lines.append(_feature("LineString", path, driver | {"distance": length}))
        for sequence, stop in enumerate(day.stops):
            times = {
                key: plan.time(getattr(stop, key)) for key in ("arrival", "start", "departure")
            }
            about[stop.node] = {"type": "stop", **driver, "sequence": sequence}
            about[stop.node] |= times if plan.timed else {}
    for node, reason in plan.result.unserved:
        about[node] = {"type": "unserved", "reason": reason}
    points = []
    for node, name in enumerate(plan.ids):
        base = {"type": "depot" if plan.is_depot(node) else "place"}
        ours = {"id": name} | (about[node] if plan.is_order(node) else base)
        carried = {title: cells[node] for title, cells in plan.columns.items() if title not in ours}
        points.append(_feature("Point", lon_lat[node], ours | carried))
    broken = {"violations": plan.result.violations} if plan.result.violations else {}
    return json.dumps({"type": "FeatureCollection", **broken, "features": lines + points}) + "\n"


def _feature(shape: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}
