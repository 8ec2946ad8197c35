"""Where the kernel's machine code is kept, when the package's own folder cannot be written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import urs_core

LOAD = """
from urs_core.improve.kernel.entry import load_kernel
load_kernel(lambda: print("compiling"))
"""
EMPTY_FUNCTION = "\n\n@compiled\ndef {}:\n    pass\n"


@pytest.fixture
def load(tmp_path):
    """Loads the kernel of a copy of the package, emptied so that it compiles at once."""
    package = tmp_path / "site" / "urs_core"
    unwanted = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(urs_core.__file__).parent, package, ignore=unwanted)
    kernel = package / "improve" / "kernel"
    for name, function in (("anneal.py", "work(s, action)"), ("tour.py", "kick_tour(s)")):
        with (kernel / name).open("a") as file:
            file.write(EMPTY_FUNCTION.format(function))
    (kernel / "__pycache__").touch()  # permissions would not stop root

    def announcement(home):
        env = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        env.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-c", LOAD]
        return subprocess.check_output(command, cwd=package.parent, env=env, text=True).strip()

    return announcement


def test_a_read_only_install_compiles_once_into_the_users_cache(load, tmp_path):
    assert [load(tmp_path / "home") for _ in range(2)] == ["compiling", ""]
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_with_nowhere_to_write_it_still_compiles(load, tmp_path):
    (tmp_path / "home").touch()
    assert load(tmp_path / "home") == "compiling"
