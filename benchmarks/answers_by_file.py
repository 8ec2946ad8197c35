"""A model that is reached through a folder, for measuring one that has no API at hand.

Each prompt is written to NAME.prompt.md. Give that text, and nothing else, to the model in a
fresh context, and save its answer unedited as NAME.reply.md. Answers that are there already are
used again, so a measurement can be stopped and repeated.
"""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


class AnswersByFile:
    """An `ask(prompt) -> reply` for one run. Runs that send the same prompt share its replies."""

    def __init__(self, folder: Path, asked: Iterable[str] = ()) -> None:
        """`asked` are the prompts that a resumed run has sent already."""
        self._folder = folder
        self._times_asked: Counter[str] = Counter(asked)
        self._counting = threading.Lock()

    def __call__(self, prompt: str) -> str:
        with self._counting:
            self._times_asked[prompt] += 1
            name = f"{hashlib.sha256(prompt.encode()).hexdigest()[:6]}-{self._times_asked[prompt]}"
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{name}.prompt.md").write_text(prompt, encoding="utf-8")
        reply = self._folder / f"{name}.reply.md"
        while not (reply.is_file() and reply.stat().st_size):
            time.sleep(0.5)
        return reply.read_text(encoding="utf-8")
