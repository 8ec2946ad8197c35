import ast
import subprocess
import sys
from pathlib import Path

import pytest

import masksynth
from urs_core.constraints import CONSTRAINTS

ROOT = Path(__file__).parents[2]


def imports_under(folder, skipping=None):
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        if skipping in path.parts:
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add(node.module)
    return found


def libraries(modules):
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names


def test_the_core_needs_only_its_own_libraries_and_never_masksynth():
    essentials = {"urs_core", "torch", "numpy", "safetensors"}
    assert libraries(imports_under("urs_core", skipping="improve")) == essentials
    assert libraries(imports_under("urs_core/improve")) <= essentials | {"numba", "llvmlite"}


def test_checkers_share_no_code_with_what_they_check():
    assert libraries(imports_under("checkers")) == set()


def test_nothing_below_the_command_line_imports_it():
    below = imports_under("masksynth", skipping="cli")
    assert not [name for name in below if name.startswith(("masksynth.cli.", "typer"))]


def test_every_checker_belongs_to_a_constraint():
    files = {path.stem for path in (ROOT / "checkers").glob("*.py")}
    files -= {
        "__init__",
        "common",
        "past",
        "timetable",
        "roads",
        "vehicles",
    }  # which serve every problem
    assert files
    assert files <= CONSTRAINTS.keys()


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from masksynth.cli import main; main(['--help']);"
        "sys.exit(len({'torch', 'numpy', 'openai', 'scipy'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "Examples:" in result.stdout) == (0, True)


@pytest.mark.parametrize("name", masksynth.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(masksynth, name).__doc__
    assert f"`{name}" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
