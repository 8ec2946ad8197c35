"""Writing the files of a plan, in a folder that may hold an earlier one."""

import hashlib
import html
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from masksynth._util.collector import collector_paused
from masksynth._util.folders import drafted, write_file
from masksynth._util.output_files import reserved_stems
from masksynth.errors import InputError
from masksynth.formats.solutions import solution_text
from masksynth.formats.spreadsheets.stop_sheet import AddedColumn, added_columns, read, recognises
from masksynth.formats.spreadsheets.table import Sheet, header_of
from masksynth.formats.text import MAX_INSTANCE_BYTES, read_text
from masksynth.solving.inputs import spec_of
from masksynth.solving.result import Result
from masksynth.solving.sheets import GEOJSON, PAGE, PLAN_SUFFIXES, SOLUTION, STOP_SHEET, SUMMARY
from masksynth.solving.sheets.days import SheetPlan
from masksynth.solving.sheets.geojson import geojson
from masksynth.solving.sheets.page import page
from masksynth.solving.sheets.stop_list import (
    BROKEN_RULES,
    LATER_COLUMNS,
    carried_titles,
    stop_sheet,
)
from masksynth.solving.sheets.summary import PlanSummary, summary_sheet
from masksynth.specs import Spec

_SHEETS = (STOP_SHEET, SUMMARY, GEOJSON, PAGE)
_RECORD_VERSION = 2  # the first has no version, no summary and none of LATER_COLUMNS
_CHECKSUMS = {STOP_SHEET: "sha256", SUMMARY: "summary_sha256"}  # their keys in the record
_RECORD = re.compile(r'<div hidden data-stop-sheet="([^"]*)"')


class PlanFiles:
    """The files `folder`/`stem`.*, which never replace what a user has edited.

    Make it before solving, since the `.sol` file is saved on the way. `start_from` is the file that
    the plan begins with or is read from, and `report` is told of each file that is renamed.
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

    def write(self, result: Result, spec: Spec | None = None) -> list[Path]:
        """Write a feasible result's files, all or none, and return the paths of its sheets.

        `spec` is the user's, if one was given. Only an instance that names its stops or lists its
        vehicles has sheets, and only one with latitudes has GeoJSON.
        """
        named = {"ids", "vehicles"} & result.file.problem.planning(result.file.instance).keys()
        sheets = self._sheets(result, spec) if named else {}
        self._replace(sheets | _solution(result), [SOLUTION] * self._begins_with_solution)
        return list(map(self._path, sheets))

    def write_checked(self, result: Result, spec: Spec | None = None) -> list[Path]:
        """The same for a plan that was given, which always has sheets if it has an objective.

        One that breaks a rule gets no `.sol` file, since that could not say so, and it replaces no
        file of a plan that has one.
        """
        if result.objective is None:
            self._report("note: these routes cannot be driven, so no sheet is written")
            return []
        sheets = self._sheets(result, spec)
        if self._begins_with_solution:  # it is this very plan
            self._replace(sheets, [] if result.feasible else _SHEETS)
        elif result.feasible:
            solution = _solution(result)
            differs = solution[SOLUTION].encode() != self._old_solution
            self._replace(sheets | solution, [SOLUTION] * differs)
        else:
            self._replace(sheets, PLAN_SUFFIXES if self.solution.is_file() else [])
        return list(map(self._path, sheets))

    def set_aside(self, *more: str) -> None:
        """Rename the files of an earlier plan, and those with `more` suffixes: there is no plan."""
        sheets = _SHEETS if self._path(STOP_SHEET).is_file() else ()
        self._set_aside([SOLUTION, *sheets, *more], self._earlier_names(*more))

    def _replace(self, texts: Mapping[str, str], keep: Sequence[str]) -> None:
        """Write `texts`, by suffix. Earlier files in `keep`, and edited ones, are renamed first."""
        files: dict[Path, str | bytes] = {self._path(end): text for end, text in texts.items()}
        kept = [*keep, *filter(self._is_edited, _CHECKSUMS.keys() & texts.keys())]
        if self._path(STOP_SHEET).is_file():
            kept += [end for end in _SHEETS if end not in texts]  # they would pass for this plan's
        names = self._earlier_names()
        if SOLUTION in kept and SOLUTION in texts:  # a solve has saved over it on the way
            kept.remove(SOLUTION)
            if self._old_solution is not None:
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

    def _is_edited(self, suffix: str) -> bool:
        path, written = self._path(suffix), _record_of(self._path(STOP_SHEET))
        return path.is_file() and written.get(_CHECKSUMS[suffix]) != _digest(path.read_bytes())

    @collector_paused()  # each full collection would go through every cell of the matrices
    def _sheets(self, result: Result, spec: Spec | None) -> dict[str, str]:
        plan = SheetPlan(result, spec_of(result.file, spec))
        added, summary = self._added_columns(plan), PlanSummary(plan)
        texts = {STOP_SHEET: stop_sheet(plan, added), SUMMARY: summary_sheet(plan, summary)}
        record = {"version": _RECORD_VERSION, "carried": carried_titles(plan)}
        record |= {key: _digest(texts[end].encode()) for end, key in _CHECKSUMS.items()}
        if plan.lon_lat:
            texts[GEOJSON] = geojson(plan, plan.lon_lat)
        return texts | {PAGE: page(plan, summary, added, self._stem, json.dumps(record))}

    def _added_columns(self, plan: SheetPlan) -> dict[str, AddedColumn]:
        """The user's own columns in the folder's stop sheet and, over those, in `start_from`."""
        columns: dict[str, AddedColumn] = {}
        for path in dict.fromkeys([self._path(STOP_SHEET), self._start_from]):
            if path is None or not path.is_file():
                continue
            try:
                sheet = read(path)
                if path != self._start_from or recognises(sheet):
                    columns |= _own_columns(path, sheet, plan)
            except InputError as error:
                self._report(f"note: no column is carried over from {error}")
        return columns

    def _path(self, suffix: str) -> Path:
        return self._folder / f"{self._stem}{suffix}"

    def _earlier_names(self, *more: str) -> dict[str, Path]:
        """For each suffix a free name such as day.stops.earlier-2.csv, all with one number."""
        paths = {suffix: self._path(suffix) for suffix in (*PLAN_SUFFIXES, *more)}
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


def write_checked_plan(
    result: Result, spec: Spec | None, folder: Path, source: Path | None
) -> list[str]:
    """Write the files of the plan that was read from `source`, and return notes on doing so."""
    notes: list[str] = []
    with reserved_stems(folder, [Path(result.file.source).stem], PLAN_SUFFIXES) as (stem,):
        PlanFiles(folder, stem, source, notes.append).write_checked(result, spec)
    return [note.removeprefix("note: ") for note in notes]


def _solution(result: Result) -> dict[str, str]:
    assert result.objective is not None
    return {SOLUTION: solution_text(result.file.instance, result.routes, result.objective)}


def _own_columns(path: Path, sheet: Sheet, plan: SheetPlan) -> dict[str, AddedColumn]:
    """In a sheet from before we wrote `quantity` and `break`, such a column is the user's."""
    record = _record_of(path)
    written = [*carried_titles(plan), *record.get("carried", ()), BROKEN_RULES]
    columns = added_columns(sheet, str(path), plan.instance, written)
    header = header_of(sheet, LATER_COLUMNS.__contains__)
    has_ours = "version" in record if record else header and {*LATER_COLUMNS} <= {*header[1].cells}
    ours = LATER_COLUMNS if has_ours else ()
    return {title: column for title, column in columns.items() if title not in ours}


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
