"""Writing the files of a plan."""

from pathlib import Path

from masksynth._util.folders import write_file
from masksynth.solving.result import Result
from masksynth.solving.sheets import GEOJSON, PAGE, STOP_SHEET
from masksynth.solving.sheets.days import SheetPlan
from masksynth.solving.sheets.geojson import geojson
from masksynth.solving.sheets.page import page
from masksynth.solving.sheets.stop_list import stop_sheet


def write_sheets(result: Result, folder: Path, stem: str) -> list[Path]:
    """Write a feasible result's stop sheet, GeoJSON and page, and return their paths.

    Only an instance that names its stops or lists its vehicles has any, and only one with latitudes
    has GeoJSON.
    """
    if not {"ids", "vehicles"} & result.file.problem.planning(result.file.instance).keys():
        return []
    plan = SheetPlan(result)
    texts = {STOP_SHEET: stop_sheet(plan)}
    if plan.lon_lat:
        texts[GEOJSON] = geojson(plan, plan.lon_lat)
    texts[PAGE] = page(plan, stem)
    for suffix, text in texts.items():
        write_file(folder / f"{stem}{suffix}", text)
    return [folder / f"{stem}{suffix}" for suffix in texts]
