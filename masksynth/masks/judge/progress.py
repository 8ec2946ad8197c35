"""Word from the labelling, where a user's checker is slow enough for anyone to wonder."""

import logging
import time

from masksynth.specs.user_code import UserCode

_log = logging.getLogger(__name__)
_SLOW_CALL = 5e-4  # seconds
_FIRST_AFTER, _THEN_EVERY = 3, 20  # seconds


class LabellingProgress:
    """Counts work towards a total, and logs an estimate now and then."""

    def __init__(self, checker: UserCode | None, total: int) -> None:
        self._checker, self._total, self._done = checker, total, 0
        self._started = time.monotonic()
        self._due = self._started + _FIRST_AFTER

    def advance(self, work: int) -> None:
        self._done += work
        checker, now = self._checker, time.monotonic()
        if checker is None or checker.calls.seconds_each < _SLOW_CALL or now < self._due:
            return
        self._due = now + _THEN_EVERY
        share = min(self._done / self._total, 1)
        left = (now - self._started) * (1 - share) / share
        _log.warning(
            "%s takes %.3g ms a call, so labelling is slow: %d%% done, about %s to go",
            checker.file_name,
            1000 * checker.calls.seconds_each,
            100 * share,
            f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s",
        )
