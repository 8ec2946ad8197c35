"""What a workbook stores in a cell, as the text that a CSV file would have for it."""

import re
from datetime import date, datetime, time, timedelta

# A time from 24:00 is stored as a date in the first days of the calendar, unless its format is
# [h]:mm. These are day 0 in Excel's two date systems, and in OpenDocument.
EXCEL_EPOCHS = (datetime(1899, 12, 31), datetime(1904, 1, 1))
ODS_EPOCHS = (datetime(1899, 12, 30), datetime(1904, 1, 1))
_MOST_DIGITS = 15  # that a spreadsheet shows
_LONGEST_TIME = timedelta(days=31)
_ODS_DURATION = re.compile(r"(-?)PT(\d{1,6})H(\d\d?)M(\d\d?(?:\.\d+)?)S")  # calamine leaves it so


def shown(value: object, epochs: tuple[datetime, ...], with_time: bool = False) -> str:
    """`with_time` says that a date alone is that day's midnight, as the cells around it suggest."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return number_text(value)
    if isinstance(value, str):
        if found := _ODS_DURATION.fullmatch(value):
            return found[1] + _clock(3600 * int(found[2]) + 60 * int(found[3]) + float(found[4]))
        return value.strip()
    if isinstance(value, timedelta):
        return "-" * (value.days < 0) + _clock(abs(value.total_seconds()))
    if isinstance(value, time):
        return shown(datetime.combine(epochs[0], value), epochs)
    assert isinstance(value, date)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    for epoch in epochs:
        if timedelta() <= moment - epoch <= _LONGEST_TIME:
            return shown(moment - epoch, epochs)
    if moment is not value and not with_time:
        return value.isoformat()
    return f"{moment.date().isoformat()} {shown(moment.time(), epochs)}"


def number_text(value: float) -> str:
    """1001 for 1001.0, and 0.3 for the 0.30000000000000004 that a formula gives."""
    if value % 1 == 0 and abs(value) < 1e21:
        return str(int(value))
    text = repr(value)
    if len(text) > _MOST_DIGITS and (short := f"{value:.12g}") == f"{value:.{_MOST_DIGITS}g}":
        return short
    return text


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + f":{rest:02}" * bool(rest)
