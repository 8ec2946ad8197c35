"""The public interface for strategies and providers from other packages.

A strategy is a function `strategy(session)`, registered under the entry point
`masksynth.strategies`. A provider is a class built from `ModelOptions`, whose `send(question)`
returns a `Completion`, registered under `masksynth.providers`.
"""

from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import Completion, Question, RequestFailure
from masksynth.llm.providers.plugin import ModelOptions
from masksynth.synthesis.proposers.base import Candidate
from masksynth.synthesis.session import Session

__all__ = [
    "Candidate",
    "Completion",
    "ModelOptions",
    "Question",
    "RequestFailure",
    "Session",
    "Usage",
]
