"""URS, the unified routing solver: one network for every composition of constraints."""

from urs_core.policies.urs.model import URS
from urs_core.policies.urs.settings import URSSettings

__all__ = ["URS", "URSSettings"]
