"""Calling the command line in this process."""

import contextlib
import io
import json
from dataclasses import dataclass

from masksynth.cli import main


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def lines(self):
        """The objects printed under --json."""
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def json(self):
        (only,) = self.lines
        return only


def masksynth(*arguments):
    stdout, stderr = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        status = main([str(argument) for argument in arguments])
    return Result(status, stdout.getvalue(), stderr.getvalue())
