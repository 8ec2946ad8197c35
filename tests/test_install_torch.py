"""Which torch `make` installs. pip, uname and nvidia-smi are stand-ins here."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def install(tmp_path):
    """Run the script, and return its status, what pip installed, and its stderr."""

    def run(cpu_build, gpu=False, stdin=subprocess.DEVNULL):
        log = tmp_path / "installed"
        log.touch()
        programs = {
            "uname": "echo Linux",
            "nvidia-smi": f"exit {int(not gpu)}",
            "python": f'case "$*" in *show*{"" if cpu_build else "|*+cpu"}) exit 1;; esac\n'
            f'for last; do :; done; echo "$last" >> "{log}"',
        }
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        done = subprocess.run(
            ["sh", ".ci/install_torch.sh", tmp_path / "python"],
            cwd=ROOT,
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
            stdin=stdin,
            capture_output=True,
            text=True,
        )
        return done.returncode, log.read_text().strip(), done.stderr

    return run


def test_without_a_gpu_the_cpu_build_is_taken(install):
    status, installed, said = install(cpu_build=True)
    assert (status, installed.endswith("+cpu"), said) == (0, True, "")


@pytest.mark.parametrize("gpu", [True, False])
def test_the_cuda_build_is_announced(install, gpu):
    status, installed, said = install(cpu_build=gpu, gpu=gpu)
    assert (status, installed, "3 GB" in said) == (0, "torch", True)


@pytest.mark.parametrize(("answer", "outcome"), [(b"\n", (1, "")), (b"y\n", (0, "torch"))])
def test_on_a_terminal_it_asks_first(install, answer, outcome):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert install(cpu_build=False, stdin=terminal)[:2] == outcome
    os.close(keyboard)
    os.close(terminal)
