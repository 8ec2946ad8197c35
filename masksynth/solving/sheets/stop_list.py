"""The stop sheet: one CSV row for each stop of each vehicle."""

import csv
import io

from masksynth._util.text import csv_cell
from masksynth.formats.spreadsheets.stop_sheet import COLUMNS
from masksynth.formats.spreadsheets.table import column_key
from masksynth.solving.sheets.days import SheetPlan, amount


def stop_sheet(plan: SheetPlan) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, *map(csv_cell, _carried_titles(plan))])
    for day in plan.days:
        vehicle = csv_cell(day.kind["name"]) if day.kind else ""
        vehicle_number = "" if day.unit is None else day.unit + 1
        for sequence, stop in enumerate(day.stops):
            times = map(plan.time, (stop.arrival, stop.start, stop.departure))
            figures = [*times, plan.wait(stop), amount(stop.load), amount(stop.distance)]
            name = csv_cell(plan.ids[stop.node])
            carried = (csv_cell(cells[stop.node]) for cells in plan.columns.values())
            writer.writerow(
                [day.number, vehicle, sequence, name, *figures, vehicle_number, *carried]
            )
    # Without a byte order mark, Excel would misread every accent.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def _carried_titles(plan: SheetPlan) -> list[str]:
    """A column of the orders that has the name of one of ours is told apart from it."""
    ours = set(map(column_key, COLUMNS))
    return [f"order {title}" if column_key(title) in ours else title for title in plan.columns]
