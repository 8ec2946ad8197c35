"""Workbooks give what the same sheets give as CSV files, or a message that names the cell."""

import subprocess
import sys
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from masksynth.errors import InputError
from masksynth.formats.instances import read_instance
from masksynth.formats.solutions import read_solution
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.table import read_sheet
from masksynth.specs import load_spec
from tests.support import sheet_files
from tests.support.instance_files import write
from tests.support.sheet_files import FLEET, read_sheets, write_cold_spec
from tests.support.workbook_files import KINDS, Days, stored, write_book

ORDERS = sheet_files.ORDERS.replace("007", "1001").replace("300.5", "1.125")
MATRIX = "min,YARD,1001,B 2,C3\nYARD,0,5.125,7,19\n1001,6,0,,15\nB 2,7,9,0,0:18\nC3,19,15,18,0\n"
SMALL = "id,x,y,open,close,service,note\nD,0,0,06:00,18:00,,\na,1,1,08:00,09:00,5,\nb,2,2,,,5,\n"
every_kind = pytest.mark.parametrize("kind", KINDS)


def read(path, spec=None, **given):
    return read_instance(path, spec, None, Companions(**{"speed": 60} | given))


def changed(text, **cells):
    """The stored rows, with other values in cells such as B3."""
    rows = stored(text)
    for name, value in cells.items():
        rows[int(name[1:]) - 1][ord(name[0]) - ord("A")] = value
    return rows


def rewrite(path, old, new):
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in files.values())
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content.replace(old, new, 1))


@every_kind
def test_a_whole_day_in_one_workbook_is_the_same_as_in_csv_files(tmp_path, kind):
    spec = write_cold_spec(tmp_path)
    sheets = {"Read me": "Monday", "FLEET": FLEET, "Orders": ORDERS, "Durations": MATRIX}
    book = write_book(tmp_path / f"day.{kind}", sheets)
    file = read(book, load_spec(spec).problem, duration_matrix=book)
    same = read_sheets(tmp_path, ORDERS, FLEET, spec, speed=60, duration_matrix=MATRIX)
    assert (file.instance, file.problem) == (same.instance, same.problem)
    assert file.instance["ids"][1] == "1001"


def test_the_first_sheet_has_the_orders_and_vehicles_overrides_the_fleet(tmp_path):
    book = write_book(tmp_path / "day.xlsx", {"vehicles": FLEET, "May": ORDERS, "June": SMALL})
    other = write_book(tmp_path / "other.ods", {"Sheet1": "name,capacity\nlorry,9000"})
    file = read(book, vehicles=other)
    assert [kind["name"] for kind in file.instance["vehicles"]] == ["lorry"]
    assert f"sheets of {book} that are not read: 'June'" in file.notes
    with pytest.raises(InputError, match="'Fleet' and 'vehicles' both"):
        read(write_book(book, {"May": ORDERS, "Fleet": FLEET, "vehicles": FLEET}))


def test_a_sheet_of_times_is_not_taken_for_distances(tmp_path):
    book = write_book(tmp_path / "day.xlsx", {"orders": SMALL, "Travel times": MATRIX})
    with pytest.raises(InputError, match="no sheet is named 'distances'"):
        read(book, distance_matrix=book)


NIGHT = "id,x,y,open,close,service\nD,0,0,{},{},\na,1,1,{},{},0:15\nb,2,2,{},{},1:30\n"
TIMES = ("20:00", "30:00", "22:20", "24:00", "26:00", "28:10")
DATED = [f"2026-05-0{4 + int(t[:2]) // 24} {int(t[:2]) % 24:02}{t[2:]}" for t in TIMES]


@pytest.mark.parametrize(
    ("kind", "mac"), [*((kind, False) for kind in KINDS), ("xlsx", True), ("xls", True)]
)
@pytest.mark.parametrize(("times", "shape"), [(TIMES, "h:mm"), (TIMES, "[h]:mm"), (DATED, "h:mm")])
def test_a_night_however_its_times_are_stored(tmp_path, kind, mac, times, shape):
    sheets = {"orders": stored(NIGHT.format(*times), shape)}
    instance = read(write_book(tmp_path / f"day.{kind}", sheets, mac=mac)).instance
    assert instance["time_windows"] == [[1200, 1800], [1340, 1440], [1560, 1690]]
    assert instance["service_time"] == [0, 15, 90]


def test_times_that_have_lost_their_format_are_fractions_of_a_day(tmp_path):
    rows = [[c.value if type(c) is Days else c for c in r] for r in stored(NIGHT.format(*TIMES))]
    with pytest.raises(InputError, match=r"cell F3 \('service'\): .* may be a fraction of a day"):
        read(write_book(tmp_path / "day.xlsx", {"orders": rows}))
    file = read(write_book(tmp_path / "day.xlsx", {"orders": [row[:-1] for row in rows]}))
    assert file.instance["time_windows"] == [[1200, 1800], [1340, 1440], [1560, 1690]]
    assert file.sheet.clock_times


@every_kind
def test_titles_merged_cells_and_numbers_as_text_give_the_clean_instance(tmp_path, kind):
    header, *rows = changed(SMALL, B3=" 1.0", D3="8:00", F4="5", G3="#REF!", G4="=1+1")
    above = [*header[:3], "Window", None, *header[5:]]
    below = [None, None, None, "open", "close"]
    merged = ["A1:G1", "D3:E3", *(f"{c}3:{c}4" for c in "ABCFG"), "D6:D7", "E6:E7"]
    sheets = {"Monday": [["Orders for Monday"], [], above, below, *rows]}
    file = read(write_book(tmp_path / f"day.{kind}", sheets, merged))
    clean = SMALL.replace("b,2,2,,", "b,2,2,08:00,09:00")
    assert file.instance == read_sheets(tmp_path, clean, speed=60).instance
    assert file.sheet.columns["note"] == ["", "#REF!", "#UNCOMPUTED"]


@every_kind
@pytest.mark.parametrize(
    ("cells", "merged", "message"),
    [
        ({"E3": "=D3+1/24"}, [], r"cell E3 \('close'\): its formula has no stored value"),
        ({"E1": '="close"'}, [], "cell E1 .* no stored value"),
        ({"A4": "#N/A"}, [], r"cell A4 \('id'\): it holds the error '#N/A'"),
        ({"E3": None}, ["D3:E3"], "cell E3 .* merged with D3"),
        ({"F4": None}, ["F3:F4"], "cell F4 .* merged with the cell above"),
    ],
)
def test_no_blank_stands_for_a_value(tmp_path, kind, cells, merged, message):
    book = write_book(tmp_path / f"day.{kind}", {"Monday": changed(SMALL, **cells)}, merged)
    with pytest.raises(InputError, match=f"day.{kind}, sheet 'Monday': {message}"):
        read(book)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"B3": "1.200"}, "cell B3 .* thousands or decimals"),
        ({"D3": date(2026, 5, 4)}, "cell D3 .* a date but no time"),
        ({"F3": True}, "cell F3 .*'TRUE' is not a number"),
        ({"E1": "clsoe", "E2": "=1", "E3": "=1"}, "column 'clsoe' .* did you mean 'close'"),
    ],
)
def test_a_doubtful_cell_is_named(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read(write_book(tmp_path / "day.xlsx", {"orders": changed(SMALL, **cells)}))


@pytest.mark.parametrize("cell", ["=1+1", "#DIV/0!"])
def test_a_fault_in_a_matrix_is_no_missing_road(tmp_path, cell):
    matrix = write_book(tmp_path / "m.xlsx", {"m": changed(MATRIX, D3=cell)})
    with pytest.raises(InputError, match=r"sheet 'm': cell D3 \('B 2'\)"):
        read(
            write(tmp_path, "o.csv", "id,x,y\nYARD,0,0\n1001,1,1\nB 2,2,2\n"),
            duration_matrix=matrix,
        )


@pytest.mark.parametrize(
    ("cell", "service"),
    [
        (b'<c r="F3"><f>1+1</f><v>2.0000000000000004</v>', 2),
        (b'<c r="F3" t="str"><f>""</f><v></v>', 0),
        (b'<c r="F3"><f>1+1</f><v>0</v>', None),  # a writer's stand-in
    ],
)
def test_a_formula_gives_its_stored_value(tmp_path, cell, service):
    book = write_book(tmp_path / "day.xlsx", {"orders": changed(SMALL, F3="=1+1")})
    rewrite(book, b'<c r="F3"><f>1+1</f><v />', cell)
    if service is None:
        with pytest.raises(InputError, match=r"cell F3 .* no stored value"):
            read(book)
    else:
        assert read(book).instance["service_time"][1] == service


@every_kind
def test_a_stop_sheet_saved_as_a_workbook_is_read_back(tmp_path, kind):
    orders = "id,x,y\n000,0,0\n007,1,1\n1.10,2,2\n1234567890123456789,3,3\n"
    instance = read_sheets(tmp_path, orders, "name,count\n12,2\n").instance
    stops = "route,vehicle,sequence,id,arrival,vehicle_number\n1,12,0,000,08:00,2\n"
    stops += "1,12,2,007,25:00,2\n1,12,1.5,1.10,,2\n2,12,1,1234567890123460000,,1\n"
    book = write_book(tmp_path / f"plan.{kind}", {"day.stops": stops})
    routes = read_solution(book, instance).routes
    assert [(list(route), route.unit) for route in routes] == [([0, 2, 1], 1), ([0, 3], 0)]
    with pytest.raises(InputError, match="no column 'route'"):
        read_solution(write_book(book, {"Sheet1": orders}), instance)


def test_a_workbook_past_the_limits_is_refused(tmp_path):
    book = write_book(tmp_path / "day.xlsx", {"orders": SMALL})
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    rewrite(book, b"</sheetData>", far)
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read(book)
    rewrite(book, far, b"<row><c><v>1</v></c></row>" * 6000 + b"</sheetData>")
    with pytest.raises(InputError, match="limit of 5,100 rows"):
        read(book)
    rewrite(book, b"</sheetData>", b" " * 2_000_000 + b"</sheetData>")
    with pytest.raises(InputError, match="unpacked, it is larger than the limit of 1 MB"):
        read_sheet(book, most_bytes=1_000_000)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_sheets_that_calamine_would_fill_the_memory_with_are_refused(tmp_path):
    rows = [*stored(SMALL), *[[]] * 65_531, [None] * 255 + [1]]
    ods = write_book(tmp_path / "day.ods", {"orders": SMALL})
    cell = b'<table:table-cell table:number-columns-repeated="16000" office:value="1"/>'
    row = b'<table:table-row table:number-rows-repeated="%d">' + cell + b"</table:table-row>"
    rewrite(ods, b"</table:table>", row % 5000 + b"</table:table>")
    larger = write_book(tmp_path / "larger.ods", {"orders": SMALL})
    rewrite(larger, b"</table:table>", row % 1_000_000 + b"</table:table>")
    for book in (write_book(tmp_path / "day.xls", {"orders": rows}), ods, larger):
        with pytest.raises(InputError, match="more cells than the limit"):
            read(book)


@every_kind
def test_a_damaged_or_misnamed_workbook_is_refused(tmp_path, kind):
    book = write_book(tmp_path / f"day.{kind}", {"orders": SMALL})
    whole = book.read_bytes()
    (tmp_path / "day.csv").write_bytes(whole)
    with pytest.raises(InputError, match="if it is a workbook, name it"):
        read(tmp_path / "day.csv")
    for content, message in ((whole[:900], "damaged"), (SMALL.encode(), "suffix"), (b"", "empty")):
        book.write_bytes(content)
        with pytest.raises(InputError, match=f"day.{kind}: .*{message}"):
            read(book)


def test_an_encrypted_workbook_is_refused(tmp_path):
    book = write_book(tmp_path / "day.ods", {"orders": SMALL})
    entry = b'<manifest:file-entry manifest:full-path="x"><manifest:encryption-data/>'
    rewrite(book, b"</manifest:manifest>", entry + b"</manifest:file-entry></manifest:manifest>")
    with pytest.raises(InputError, match="without a password"):
        read(book)


def test_other_files_do_not_import_the_library():
    code = "import sys, masksynth.formats.solutions; sys.exit('python_calamine' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
