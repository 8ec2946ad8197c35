"""What a worker does for a mask and for a guide alike: call it, on a clock, and watch it."""

import signal
import time
from typing import Any

from masksynth.sandbox import memory
from masksynth.sandbox.compiler import CompiledMask
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.limits import Limits
from urs_core.decoding.program import Values


class Host:
    """One candidate in its worker. A subclass's public methods are the requests."""

    noun = "mask"

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def _take(self, code: CompiledMask) -> None:
        """Run the candidate's top level."""
        self._code = code
        try:
            self._remembered = memory.snapshot(code.module())
        except Exception as error:
            raise CandidateError("error", code.explain(error)) from None

    def _run(self, function: str, values: Values) -> Any:
        try:
            result = self._code.call(function, values)
        except Exception as error:
            raise self._code.failure(error) from None
        now = memory.snapshot(self._code.module())
        if now != self._remembered:
            name = next(n for n in now | self._remembered if now.get(n) != self._remembered.get(n))
            raise CandidateError(
                "error",
                f"the {self.noun} keeps state between calls, in `{name}`; "
                "it must answer from its arguments alone",
            )
        return result

    def _start_clock(self, cells: int) -> None:
        """SIGPROF ends this process, even inside a torch kernel, once the CPU time is used."""
        left = max(self._limits.total_seconds - time.process_time(), 1e-3)
        signal.setitimer(signal.ITIMER_PROF, min(self._limits.cpu_seconds(cells), left))
