"""A user's checker or generator. It is trusted, but its mistakes get a message, not a traceback."""

import hashlib
import sys
import traceback
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from masksynth.errors import InputError
from masksynth.formats.text import read_text
from masksynth.specs.neighbours import Neighbours, importable, imported_beside
from masksynth.specs.supervision import Hung, Printed, supervised

PATIENT_SECONDS = 120  # for importing a file, and for drawing one instance
FAULTS = (Exception, SystemExit, Hung)


@dataclass
class CallCount:
    """How often a function has been called in this process, and how long its first calls took."""

    made: int = 0
    seconds_each: float = 0.0


@dataclass(frozen=True)
class UserCode:
    """One function of a Python file, kept as source so that it can go to another machine."""

    file_name: str
    source: str
    function_name: str
    neighbours: Neighbours = ()
    folder: Path | None = field(default=None, compare=False)  # where it was read, on this machine

    @classmethod
    def read(cls, path: Path, function_name: str) -> "UserCode":
        source, folder = read_text(path), path.parent.resolve()
        code = cls(path.name, source, function_name, imported_beside(source, folder), folder)
        if not callable(code.function):
            raise InputError(f"{path}: define a function named {function_name}")
        return code

    def __reduce__(self) -> tuple[Any, ...]:
        return UserCode, tuple(getattr(self, each.name) for each in fields(self))

    def to_data(self) -> list[Any]:
        return [self.file_name, self.source, self.function_name, *self.neighbours]

    @classmethod
    def from_data(cls, data: list[Any]) -> "UserCode":
        file_name, source, function_name, *neighbours = data
        return cls(file_name, source, function_name, tuple(map(tuple, neighbours)))

    @property
    def sources(self) -> str:
        """All the code that decides what the function does."""
        return "\n".join([self.source, *(source for _, source in self.neighbours)])

    @cached_property
    def function(self) -> Any:
        digest = hashlib.sha256(self.sources.encode()).hexdigest()[:16]
        module = ModuleType(f"masksynth_user_{digest}")
        module.__file__ = self._path
        sys.modules[module.__name__] = module  # dataclasses look their module up
        try:
            bytecode = compile(self.source, self._path, "exec", dont_inherit=True)
            with importable(self.neighbours, self.folder):
                supervised(lambda: exec(bytecode, vars(module)), PATIENT_SECONDS, self.printed)
        except SyntaxError as error:
            name = Path(error.filename or self.file_name).name
            raise InputError(f"{name}: line {error.lineno}: {error.msg}") from error
        except FAULTS as error:
            raise self.failure(error, "while it was imported") from error
        return getattr(module, self.function_name, None)

    @cached_property
    def printed(self) -> Printed:
        return Printed(self.file_name)

    @cached_property
    def calls(self) -> CallCount:
        return CallCount()

    @property
    def _path(self) -> str:
        return str(self.folder / self.file_name) if self.folder else self.file_name

    def failure(self, error: BaseException, context: str) -> InputError:
        """The message for one of FAULTS, with the line of this file at which it happened."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self._path]
        place = f"{self.file_name}: line {lines[-1]}" if lines else self.file_name
        if isinstance(error, Hung):
            return InputError(f"{place}: it hangs, and was stopped here, {context}")
        return InputError(f"{place}: raised {type(error).__name__}: {error}, {context}")
