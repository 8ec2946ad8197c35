"""PMSA: one network for every trade-off between two objectives."""

from urs_core.policies.pmsa.model import PMSA
from urs_core.policies.pmsa.settings import PMSASettings

__all__ = ["PMSA", "PMSASettings"]
