"""Where the kernel's machine code is kept, and what happens if it is damaged or has no room."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import urs_core

LOAD = """
from urs_core.improve.kernel.entry import load_kernel
load_kernel(lambda: print("compiling"))(0, 0)
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
EMPTY_FUNCTION = "\n\n@compiled\ndef {}:\n    pass\n"


@pytest.fixture
def load(tmp_path):
    """Loads the kernel of a copy of the package, emptied so that it compiles at once."""
    package = tmp_path / "site" / "urs_core"
    unwanted = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(urs_core.__file__).parent, package, ignore=unwanted)
    kernel = package / "improve" / "kernel"
    for name, function in (("anneal.py", "run_action(s, action)"), ("tour.py", "kick_tour(s)")):
        with (kernel / name).open("a") as file:
            file.write(EMPTY_FUNCTION.format(function))
    (kernel / "__pycache__").touch()  # permissions would not stop root

    def announcement(home, before=""):
        env = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        env.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-B", "-c", before + LOAD]
        return subprocess.check_output(command, cwd=package.parent, env=env, text=True).strip()

    return announcement


def test_a_read_only_install_compiles_once_into_the_users_cache(load, tmp_path):
    assert [load(tmp_path / "home") for _ in range(2)] == ["compiling", ""]
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_with_nowhere_to_write_it_still_compiles(load, tmp_path):
    (tmp_path / "home").touch()
    assert load(tmp_path / "home") == "compiling"


def test_damaged_code_is_compiled_again_and_then_kept(load, tmp_path):
    load(tmp_path / "home")
    [path] = (tmp_path / "home").rglob("*.nbc")
    code = bytearray(path.read_bytes())
    code[len(code) // 2] ^= 1
    path.write_bytes(code)
    assert [load(tmp_path / "home") for _ in range(2)] == ["compiling", ""]


def test_on_a_full_disk_it_runs_and_leaves_nothing(load, tmp_path):
    assert load(tmp_path / "home", FULL_DISK) == "compiling"
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
