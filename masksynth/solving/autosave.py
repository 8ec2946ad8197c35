"""Saving the best routes while a solve is still running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from masksynth.formats.instances import InstanceFile
from masksynth.formats.solutions import write_solution
from urs_core.decoding.shortlist import Solution

SECONDS_BETWEEN_SAVES = 2.0


class Autosave:
    """Writes the latest routes that it was offered to a `.sol` file, every few seconds.

    A thread does it, so the last improvement is saved even if no other follows for an hour.
    """

    def __init__(self) -> None:
        self._latest: tuple[InstanceFile, Solution] | None = None

    def offer(self, file: InstanceFile, solution: Solution) -> None:
        """Take a feasible solution that beats those offered before."""
        self._latest = (file, solution)

    @contextmanager
    def writing_to(self, path: Path) -> Iterator[None]:
        """Save to `path` during the block, and once more when it ends, in whatever way."""
        self._latest, ended = None, threading.Event()
        writer = threading.Thread(target=self._keep_saving, args=(path, ended), daemon=True)
        writer.start()
        try:
            yield
        finally:
            ended.set()
            writer.join()

    def _keep_saving(self, path: Path, ended: threading.Event) -> None:
        saved, last_round = None, False
        while not last_round:
            last_round = ended.wait(SECONDS_BETWEEN_SAVES)
            if (latest := self._latest) and latest is not saved:
                file, solution = latest
                with suppress(OSError):  # the solve goes on, and writing its result reports this
                    write_solution(path, file.instance, solution.routes, solution.objective)
                    saved = latest
