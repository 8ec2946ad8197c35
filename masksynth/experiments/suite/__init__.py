"""The benchmark suite: tasks on five levels, drawn from families of rules by a seed."""

from masksynth.experiments.suite.families import LEVELS, OPEN_LEVEL
from masksynth.experiments.suite.tasks import SUITE_VERSION, SuiteTask, suite_tasks

__all__ = ["LEVELS", "OPEN_LEVEL", "SUITE_VERSION", "SuiteTask", "suite_tasks"]
