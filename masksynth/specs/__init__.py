"""Problem specs: a base variant, and optionally a user's attributes, checker and instances."""

from masksynth.specs.loading import load_spec, packaged_specs, spec_for
from masksynth.specs.spec import Spec

__all__ = ["Spec", "load_spec", "packaged_specs", "spec_for"]
