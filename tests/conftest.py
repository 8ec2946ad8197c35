import os

import pytest

pytest_plugins = ["tests.support.runs"]


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No key, endpoint or model of the user's reaches a test, and no test fills their cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ANTHROPIC_", "MASKSYNTH_")):
                patch.delenv(name)
        patch.setenv("MASKSYNTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
