"""The public interface for strategies and providers from other packages.

A strategy is a function `strategy(session)`, registered under the entry point
`masksynth.strategies`. A provider is a class built from `ModelOptions`, whose `send(question)`
returns a `Completion`, registered under `masksynth.providers`.
"""

from masksynth.evolution.session import Session
from masksynth.evolution.task import Candidate
from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import Completion, Question, RequestFailure
from masksynth.llm.providers.plugin import ModelOptions

__all__ = [
    "Candidate",
    "Completion",
    "ModelOptions",
    "Question",
    "RequestFailure",
    "Session",
    "Usage",
]
