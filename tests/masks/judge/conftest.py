import functools

import pytest

from masksynth.masks.judge import Judge
from masksynth.sandbox import Sandbox
from masksynth.specs import load_spec
from tests.support.spec_files import write_spec  # noqa: F401
from urs_core.policies.simple import BrimPolicy, RandomPolicy


@pytest.fixture(scope="package")
def judge_of():
    """Judges by spec, shared because labelling is most of their cost. No network drives them."""
    policies = {"brim-filling": BrimPolicy(), "random": RandomPolicy()}
    with Sandbox() as sandbox:
        yield functools.cache(lambda spec: Judge(load_spec(spec), sandbox, policies=policies))
