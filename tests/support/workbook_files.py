"""Writing workbooks of each kind, with values stored as spreadsheets store them."""

import csv
import io
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

import openpyxl
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.cell_range import CellRange

KINDS = ("xlsx", "xls", "ods")


class Days(NamedTuple):
    """A number with the format of a time."""

    value: float
    format: str = "h:mm"


def stored(text, time_format="h:mm"):
    """The rows of a CSV text, as a spreadsheet stores them once it has opened it."""

    def value(cell):
        if found := re.fullmatch(r"(\d+):(\d\d)", cell):
            return Days((60 * int(found[1]) + int(found[2])) / 1440, time_format)
        with suppress(ValueError):
            return float(cell)
        with suppress(ValueError):
            return datetime.strptime(cell, "%Y-%m-%d %H:%M")
        return {"yes": True, "no": False, "": None}.get(cell, cell)

    return [list(map(value, row)) for row in csv.reader(io.StringIO(text))]


def write_book(path, sheets, merged=(), mac=False):
    """`sheets` has rows, or a CSV text, by name. `merged` are ranges of the first, such as A1:C1.

    Text that begins with = is a formula without a value, and with # an error. `mac` is the date
    system of 1904.
    """
    sheets = {name: stored(s) if isinstance(s, str) else s for name, s in sheets.items()}
    write = {".xlsx": _xlsx, ".xls": _xls, ".ods": _ods}[path.suffix]
    write(str(path), sheets, list(map(CellRange, merged)), mac)
    return path


def _cells(rows):
    return ((r, c, v) for r, row in enumerate(rows) for c, v in enumerate(row) if v is not None)


def _xlsx(path, sheets, merged, mac):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = CALENDAR_MAC_1904 if mac else book.epoch
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, column, value in _cells(rows):
            cell = sheet.cell(row + 1, column + 1)
            if isinstance(value, Days):
                value, cell.number_format = value
            cell.value = value
    for cells in merged:
        book.worksheets[0].merge_cells(cells.coord)
    book.save(path)


def _xls(path, sheets, merged, mac):
    book = xlwt.Workbook()
    book.dates_1904 = mac
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        for row, column, value in _cells(rows):
            shape = "yyyy-mm-dd h:mm" if isinstance(value, date) else "General"
            if isinstance(value, Days):
                value, shape = value
            if str(value).startswith("#"):
                sheet.row(row).set_cell_error(column, value + "!" * (value == "#N/A"))
            else:
                value = xlwt.Formula(value[1:]) if str(value).startswith("=") else value
                sheet.write(row, column, value, xlwt.easyxf(num_format_str=shape))
    for at in merged:
        book.get_sheet(0).merge(at.min_row - 1, at.max_row - 1, at.min_col - 1, at.max_col - 1)
    book.save(path)


def _ods(path, sheets, merged, mac):
    book = OpenDocumentSpreadsheet()
    spans = {(at.min_row, at.min_col): at.size for at in merged}
    for name, rows in sheets.items():
        book.spreadsheet.addElement(table := Table(name=name))
        for number, values in enumerate(rows, 1):
            table.addElement(row := TableRow())
            for column, value in enumerate(values, 1):
                row.addElement(cell := _ods_cell(value))
                for side, size in spans.pop((number, column), {}).items():
                    cell.setAttribute(f"number{side}spanned", size)
    book.save(path)


def _ods_cell(value):
    if value is None:
        return TableCell()
    if isinstance(value, Days):
        minutes, seconds = divmod(round(timedelta(value.value).total_seconds()), 60)
        time = f"PT{minutes // 60:02}H{minutes % 60:02}M{seconds:02}S"
        return TableCell(valuetype="time", timevalue=time)
    if isinstance(value, bool):
        return TableCell(valuetype="boolean", booleanvalue=value)
    if isinstance(value, date):
        return TableCell(valuetype="date", datevalue=value.isoformat())
    if not isinstance(value, str):
        return TableCell(valuetype="float", value=value)
    if value.startswith("="):
        return TableCell(formula=f"of:{value}")
    cell = TableCell(valuetype="string")
    if value.startswith("#"):  # as LibreOffice writes it
        cell.setAttribute("stringvalue", "")
        extension = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
        cell.setAttrNS(extension, "value-type", "error")
    cell.addElement(P(text=value))
    return cell
