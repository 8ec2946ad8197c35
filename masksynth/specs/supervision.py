"""Calls into a user's code, whose printing stays out of stdout and whose hanging ends."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, TextIO

from masksynth._util.text import printable

SHOWN_LINES = 10  # of what one file prints
_SHOWN_CHARACTERS = 4000
_TICK = 0.25  # seconds
_WAKE = getattr(signal, "SIGURG", None)  # ignored by default, so nothing else counts on it


class Hung(BaseException):
    """Raised inside a call that is over its time. `except Exception` does not catch it."""


class Printed:
    """What one file prints. The first lines go to stderr, and the rest nowhere."""

    def __init__(self, file_name: str) -> None:
        self._file_name, self._lines, self._characters = file_name, SHOWN_LINES, _SHOWN_CHARACTERS

    def write(self, text: str) -> None:
        for piece in text.splitlines(keepends=True) if self._lines else ():
            shown = printable(piece[: self._characters])
            self._characters = max(self._characters - len(piece), 0)
            self._lines = self._lines - piece.endswith("\n") if self._characters else 0
            sys.stderr.write(shown)
            if not self._lines:
                start = "" if shown.endswith("\n") else "\n"
                sys.stderr.write(f"{start}(the rest of what {self._file_name} prints is hidden)\n")
                return


class _Supervisor:
    """One call at a time. During it, this stands in for stdout, and a thread watches the clock."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: tuple[int, float, Printed] | None = None  # its thread, limit and output
        self._stdout: TextIO = sys.stdout
        self._watched = self._overdue = self._wakes_main = False

    def call(self, function: Callable[[], Any], seconds: float, printed: Printed) -> Any:
        """The function's result. Raises Hung after `seconds`."""
        with self._lock:
            outer, stdout = self._running, sys.stdout
            if stdout is not self:
                self._stdout = stdout
            self._running = threading.get_ident(), seconds, printed
            if not self._watched:
                self._start_watching()
            sys.stdout = self
            try:
                return function()
            finally:
                sys.stdout, self._running, self._overdue = stdout, outer, False

    def write(self, text: str) -> int:
        running = self._running
        if running is None or running[0] != threading.get_ident():
            return self._stdout.write(text)
        running[2].write(text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout, name)

    def _start_watching(self) -> None:
        if _WAKE and not self._wakes_main and threading.current_thread() is threading.main_thread():
            signal.signal(_WAKE, self._on_wake)
            self._wakes_main = True
        self._watched = True
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Ticks are counted, not seconds, so that a suspended process has not hung."""
        seen, ticks = None, 0
        while True:
            time.sleep(_TICK)
            running = self._running
            if running is None and self._retire():
                return
            seen, ticks = running, ticks + 1 if running is seen else 0
            if running and ticks * _TICK >= running[1]:
                ticks = 0
                self._interrupt(running[0])

    def _retire(self) -> bool:
        if not self._lock.acquire(blocking=False):
            return False
        self._watched = False
        self._lock.release()
        return True

    def _interrupt(self, thread: int) -> None:
        if _WAKE and self._wakes_main and thread == threading.main_thread().ident:
            self._overdue = True
            signal.pthread_kill(thread, _WAKE)  # only a signal also ends a sleep or a read
        else:
            raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
            raise_in(ctypes.c_ulong(thread), ctypes.py_object(Hung))

    def _on_wake(self, *_: object) -> None:
        if self._overdue and self._running:
            raise Hung


_SUPERVISOR = _Supervisor()
supervised = _SUPERVISOR.call

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_SUPERVISOR.__init__)  # type: ignore[misc]
