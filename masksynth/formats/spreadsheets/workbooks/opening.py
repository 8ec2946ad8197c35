"""Having a workbook read by a process of its own, within limits on memory and time.

calamine takes memory for every cell of a sheet's rectangle, and for the sizes that a damaged file
claims, and it ends the process if it gets none.
"""

import os
import pickle
import subprocess
import sys

from masksynth.errors import InputError
from masksynth.formats.spreadsheets.workbooks.worksheet import TOO_WIDE, Request, Worksheet

_MOST_SECONDS = 120


def read_worksheet(request: Request) -> Worksheet:
    try:
        reader = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.reader"],
            input=pickle.dumps(request),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"},
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f'{request.path}: not read within {_MOST_SECONDS} s; save the sheet as "CSV UTF-8"'
        ) from None
    if reader.returncode < 0:
        raise InputError(f"{request.path}: it is damaged, or {TOO_WIDE}")
    if reader.returncode:
        raise RuntimeError(f"the reader of workbooks failed: {reader.stderr.decode()[-2000:]}")
    answer: Worksheet | InputError = pickle.loads(reader.stdout)
    if isinstance(answer, InputError):
        raise answer
    return answer
