"""The benchmark suite: tasks on four levels, drawn from families of rules by a seed."""

from masksynth.experiments.suite.families import LEVELS
from masksynth.experiments.suite.tasks import SUITE_VERSION, SuiteTask, suite_tasks

__all__ = ["LEVELS", "SUITE_VERSION", "SuiteTask", "suite_tasks"]
