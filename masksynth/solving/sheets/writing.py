"""Writing the files of a plan, in a folder that may hold an earlier one."""

import hashlib
import html
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from masksynth._util.folders import drafted, write_file
from masksynth.errors import InputError
from masksynth.formats.solutions import solution_text
from masksynth.formats.spreadsheets.stop_sheet import AddedColumn, added_columns, recognises
from masksynth.formats.text import MAX_INSTANCE_BYTES, read_text
from masksynth.solving.result import Result
from masksynth.solving.sheets import GEOJSON, PAGE, SOLUTION, STOP_SHEET
from masksynth.solving.sheets.days import SheetPlan
from masksynth.solving.sheets.geojson import geojson
from masksynth.solving.sheets.page import page
from masksynth.solving.sheets.stop_list import carried_titles, stop_sheet

_SHEETS = (STOP_SHEET, GEOJSON, PAGE)
_RECORD = re.compile(r'<div hidden data-stop-sheet="([^"]*)"')


class PlanFiles:
    """The files `folder`/`stem`.*, which never replace what a user has edited.

    Make it before solving, since the `.sol` file is saved on the way. `start_from` is the file that
    the plan begins with, and `report` is told of each file that is kept under another name.
    """

    def __init__(
        self,
        folder: Path,
        stem: str,
        start_from: Path | None = None,
        report: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._folder, self._stem, self._start_from, self._report = folder, stem, start_from, report
        self.solution = self._path(SOLUTION)
        self._old_solution = self.solution.read_bytes() if self.solution.is_file() else None
        self._begins_with_solution = _is_same_file(start_from, self.solution)

    @property
    def exist(self) -> bool:
        return self.solution.is_file() or self._path(STOP_SHEET).is_file()

    def write(self, result: Result) -> list[Path]:
        """Write a feasible result's files, all or none, and return the paths of its sheets.

        Only an instance that names its stops or lists its vehicles has sheets, and only one with
        latitudes has GeoJSON.
        """
        assert result.objective is not None
        sheets = self._sheets(result)
        files: dict[Path, str | bytes] = {self._path(end): text for end, text in sheets.items()}
        files[self.solution] = solution_text(result.file.instance, result.routes, result.objective)
        kept = []
        if (sheet := self._path(STOP_SHEET)).is_file():
            kept = [end for end in _SHEETS if end not in sheets]  # they would pass for this plan's
            if sheets and _record_of(sheet).get("sha256") != _digest(sheet.read_bytes()):
                kept.append(STOP_SHEET)
        names = self._earlier_names()
        if self._begins_with_solution and self._old_solution is not None:
            files[names[SOLUTION]] = self._old_solution
        try:
            with drafted(files):
                self._set_aside(kept, names)
        except OSError:
            if self._old_solution is not None:  # the one that goes with the sheets that stay
                with suppress(OSError):
                    write_file(self.solution, self._old_solution)
            raise
        if names[SOLUTION] in files:
            self._report(f"note: the earlier {self.solution} is kept as {names[SOLUTION].name}")
        return list(map(self._path, sheets))

    def set_aside(self, *more: str) -> None:
        """Rename the files of an earlier plan, and those with `more` suffixes: there is no plan."""
        sheets = _SHEETS if self._path(STOP_SHEET).is_file() else ()
        self._set_aside([SOLUTION, *sheets, *more], self._earlier_names(*more))

    def _sheets(self, result: Result) -> dict[str, str]:
        if not {"ids", "vehicles"} & result.file.problem.planning(result.file.instance).keys():
            return {}
        plan = SheetPlan(result)
        texts = {STOP_SHEET: stop_sheet(plan, self._added_columns(plan))}
        if plan.lon_lat:
            texts[GEOJSON] = geojson(plan, plan.lon_lat)
        record = {"sha256": _digest(texts[STOP_SHEET].encode()), "carried": carried_titles(plan)}
        return texts | {PAGE: page(plan, self._stem, json.dumps(record))}

    def _added_columns(self, plan: SheetPlan) -> dict[str, AddedColumn]:
        """The user's own columns in the folder's stop sheet and, over those, in `start_from`."""
        columns: dict[str, AddedColumn] = {}
        for path in dict.fromkeys([self._path(STOP_SHEET), self._start_from]):
            if path is None or not path.is_file():
                continue
            written = [*carried_titles(plan), *_record_of(path).get("carried", ())]
            try:
                text = read_text(path, MAX_INSTANCE_BYTES)
                if path != self._start_from or recognises(text[:10_000]):
                    columns |= added_columns(text, str(path), plan.instance, written)
            except InputError as error:
                self._report(f"note: no column is carried over from {error}")
        return columns

    def _path(self, suffix: str) -> Path:
        return self._folder / f"{self._stem}{suffix}"

    def _earlier_names(self, *more: str) -> dict[str, Path]:
        """For each suffix a free name such as day.stops.earlier-2.csv, all with one number."""
        paths = {suffix: self._path(suffix) for suffix in (SOLUTION, *_SHEETS, *more)}
        numbered = (
            {end: path.with_suffix(f".earlier-{n}{path.suffix}") for end, path in paths.items()}
            for n in itertools.count(1)
        )
        return next(names for names in numbered if not any(map(Path.exists, names.values())))

    def _set_aside(self, suffixes: Iterable[str], names: Mapping[str, Path]) -> None:
        for suffix in suffixes:
            if (path := self._path(suffix)).is_file():
                path.rename(names[suffix])
                self._report(f"note: the earlier {path} is kept as {names[suffix].name}")


def _record_of(sheet: Path) -> dict[str, Any]:
    """What the page beside a stop sheet says of it as it was written. Empty if there is none."""
    beside = sheet.with_name(sheet.name.removesuffix(STOP_SHEET) + PAGE)
    with suppress(ValueError):  # InputError is one
        if found := _RECORD.search(read_text(beside, MAX_INSTANCE_BYTES)):
            return dict(json.loads(html.unescape(found[1])))
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_same_file(one: Path | None, other: Path) -> bool:
    return one is not None and one.is_file() and other.is_file() and one.samefile(other)
