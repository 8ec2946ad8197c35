"""Build the wheel, compare it with the tree, and use it from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("masksynth", "urs_core")
DATA_FOLDERS = ("checkers", "problem_specs", "templates")
INSTANCE = {"variant": "cvrp", "coordinates": [[0, 0], [3, 4]], "demand": [0, 1], "capacity": 1}


def files_under(folder: Path) -> set[Path]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


def build(scratch: Path) -> Path:
    """From a copy, since a stale build folder would hide a file that the wheel lacks."""
    source = scratch / "source"
    for folder in PACKAGES + DATA_FOLDERS:
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]
    subprocess.run([*pip_wheel, scratch, source], check=True)
    return next(scratch.glob("*.whl"))


def compare_with_tree(wheel: Path) -> None:
    homes = {name: Path(name) for name in PACKAGES}
    homes |= {name: Path("masksynth", name) for name in DATA_FOLDERS}
    expected = {home / file for name, home in homes.items() for file in files_under(ROOT / name)}
    with zipfile.ZipFile(wheel) as archive:
        packed = {Path(name) for name in archive.namelist() if ".dist-info/" not in name}
    if packed != expected:
        sys.exit(f"the wheel and the tree differ in {sorted(map(str, packed ^ expected))}")


def use(wheel: Path, scratch: Path) -> None:
    environment = scratch / "environment"
    venv.create(environment)
    python = environment / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*install, wheel], check=True)
    # Dependencies are borrowed. The editable install is not, as its own .pth file goes unread.
    site = next(environment.glob("lib/*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    installed = files_under(site)
    (scratch / "instance.json").write_text(json.dumps(INSTANCE))
    variables = {"PATH": os.environ["PATH"], "MASKSYNTH_CACHE": str(scratch / "cache")}
    for command in ("run problem_specs/apdcvrp.yaml", "solve instance.json --time-limit 0"):
        arguments = [environment / "bin" / "masksynth", *command.split(), "--json"]
        subprocess.run(arguments, cwd=scratch, env=variables, check=True)
    if written := files_under(site) - installed:
        sys.exit(f"masksynth wrote into site-packages: {sorted(map(str, written))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        built = build(Path(temporary))
        compare_with_tree(built)
        use(built, Path(temporary))
    print("the wheel matches the tree and works")
