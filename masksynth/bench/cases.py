"""What to measure: draws of variants and specs, benchmark files, and `.npz` test sets."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from masksynth.bench.paper_tables import PAPER_TABLES
from masksynth.errors import InputError
from masksynth.formats.text import MAX_INSTANCE_BYTES, MEGABYTE, load_json, quoted
from masksynth.solving.generating import each_instance
from masksynth.solving.inputs import InstanceSource
from masksynth.specs import Spec, load_spec
from masksynth.specs.loading import packaged_specs
from urs_core.problem.generate import generate
from urs_core.problem.variants import LIMITED_PAIR_NAMES, TRAINING_VARIANTS, VARIANT_NAMES, variant

Suite = Literal["variants", "specs", "files", "sets", "table15", "table19"]

CUSTOMERS = 100
BEST_KNOWN = "best_known.json"
_INSTANCE_SUFFIXES = (".vrp", ".tsp", ".atsp", ".sop", ".tw", ".txt", ".json", ".npz")
_SPEC_SUFFIXES = (".yaml", ".yml")
UNSEEN_VARIANTS = tuple(name for name in VARIANT_NAMES if name not in TRAINING_VARIANTS)
_VARIANT_GROUPS = {
    "ALL": TRAINING_VARIANTS + UNSEEN_VARIANTS,
    "SEEN": TRAINING_VARIANTS,
    "UNSEEN": UNSEEN_VARIANTS,
}


@dataclass(frozen=True)
class BenchCase:
    """One instance. Cases of one `row` are averaged in the table."""

    suite: Suite
    row: str
    name: str
    load: Callable[[], InstanceSource]
    best_known: float | None = None
    augmentations: int | None = None  # if set, URS makes that many from every start
    spec: Spec | None = None  # that it was drawn from


@dataclass
class Selection:
    cases: list[BenchCase] = field(default_factory=list)
    two_objective_sets: list[Path] = field(default_factory=list)


def select(targets: Sequence[str], instances: int, customers: int | None) -> Selection:
    """The cases of `targets`: variants, specs, the paper's tables, files and folders."""
    selection, specs = Selection(), list[Spec]()
    for target in targets:
        if named := _specs_in(target):
            specs += map(load_spec, named)
            continue
        if target.lower() in PAPER_TABLES and not Path(target).exists():
            selection.cases += _paper_cases(target.lower(), instances, customers)
            continue
        if target.upper() in _VARIANT_GROUPS or not Path(target).exists():
            selection.cases += _variant_cases(target, instances, customers or CUSTOMERS)
            continue
        for path in _instance_files(Path(target)):
            if path.suffix.lower() != ".npz":
                selection.cases.append(_file_case(path))
            elif path.stem.lower().startswith("bi"):
                selection.two_objective_sets.append(path)
            else:
                selection.cases += _set_cases(path, instances)
    selection.cases += _spec_cases(specs, instances, customers or CUSTOMERS)
    selection.cases = list({case.name: case for case in selection.cases}.values())
    return selection


def variant_instance(name: str, index: int, customers: int, **parameters: float) -> dict[str, Any]:
    """A variant's instance number `index`, whatever other instances are asked for."""
    seed = zlib.crc32(f"{name}/{index}".encode())
    problem = variant(name).with_parameters(**parameters)
    return {"variant": name} | generate(problem, 1, customers, seed).to_dict(0)


def spec_instance(spec: Spec, index: int, customers: int) -> dict[str, Any]:
    """A spec's instance number `index`, whatever other instances are asked for."""
    return next(each_instance(spec, 1, customers, seed=index))


def read_set(path: Path, count: int) -> list[dict[str, Any]]:
    """The first instances of an `.npz` set, whose name begins with its variant: cvrp100.npz.

    Its arrays are named as JSON keys and lead with the instance axis, unless they are one number.
    """
    try:
        with np.load(path) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_INSTANCE_BYTES:
                limit = f"{MAX_INSTANCE_BYTES // MEGABYTE} MB"
                raise InputError(f"{path}: unpacked, it is larger than the limit of {limit}")
            arrays = {key: np.asarray(archive[key]) for key in archive.files}
    except InputError:
        raise
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not an .npz file of plain arrays ({error})") from None
    sizes = {len(array) for array in arrays.values() if array.ndim}
    if len(sizes) != 1:
        raise InputError(f"{path}: its arrays must all lead with the same number of instances")
    name = re.split(r"[\d_ .]", path.stem)[0]
    return [
        {"variant": name} | {k: (a[index] if a.ndim else a).tolist() for k, a in arrays.items()}
        for index in range(min(count, *sizes))
    ]


def _specs_in(target: str) -> list[str | Path]:
    """The specs that a target names. A folder that holds instance files stands for those."""
    path = Path(target)
    if path.is_dir():
        if target.upper() in _VARIANT_GROUPS or _files_in(path, _INSTANCE_SUFFIXES):
            return []
        return [*_files_in(path, _SPEC_SUFFIXES)]
    has_name = target.lower() in packaged_specs() or target.upper() in LIMITED_PAIR_NAMES
    is_named = has_name and target.upper() not in VARIANT_NAMES and not path.exists()
    return [target] if is_named or path.suffix.lower() in _SPEC_SUFFIXES else []


def _spec_cases(specs: Sequence[Spec], instances: int, customers: int) -> Iterator[BenchCase]:
    distinct = {(spec.name, spec.priced_fingerprint): spec for spec in specs}
    namesakes = Counter(name for name, _ in distinct)
    for (name, content), spec in distinct.items():
        if spec.problem.two_costs:
            raise InputError(f"{spec.source}: has two objectives, which only an .npz set measures")
        row = spec.source if namesakes[name] > 1 else name
        for index in range(instances):
            load = partial(spec_instance, spec, index, customers)
            yield BenchCase("specs", row, f"{row}/{content}/{customers}/{index}", load, spec=spec)


def _variant_cases(target: str, instances: int, customers: int) -> Iterator[BenchCase]:
    for name in _VARIANT_GROUPS.get(target.upper(), [target.upper()]):
        if name not in VARIANT_NAMES:
            raise InputError(
                f"{quoted(target)} is no file, folder or standard variant; "
                "give one of those, a YAML spec, or all, seen, unseen, table15 or table19"
            )
        for index in range(instances):
            load = partial(variant_instance, name, index, customers)
            yield BenchCase("variants", name, f"{name}/{customers}/{index}", load)


def _paper_cases(target: str, instances: int, customers: int | None) -> Iterator[BenchCase]:
    table, suite = PAPER_TABLES[target], cast(Suite, target)
    size = customers or table.customers
    capacities = [capacity for least, capacity in table.capacities.items() if least <= size]
    parameters = {"capacity": capacities[-1]} if capacities else {}
    for row, index in product(table.rows, range(instances)):
        load = partial(variant_instance, row.variant, index, size, **parameters)
        name = f"{target}/{row.label}/{size}/{index}"
        yield BenchCase(suite, row.label, name, load, augmentations=row.augmentations)


def _instance_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := _files_in(path, _INSTANCE_SUFFIXES)):
        suffixes = ", ".join(_INSTANCE_SUFFIXES + _SPEC_SUFFIXES)
        raise InputError(f"{path}: no file here ends in {suffixes}")
    return files


def _files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    files = [f for f in folder.iterdir() if f.suffix.lower() in suffixes and f.name != BEST_KNOWN]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(9), file.name))


def _file_case(path: Path) -> BenchCase:
    path = path.absolute()
    return BenchCase("files", path.stem, str(path), lambda: path, _best_known(path))


def _best_known(path: Path) -> float | None:
    """A file's published cost, from a best_known.json in its folder or the one above."""
    for folder in path.parents[:2]:
        if (folder / BEST_KNOWN).exists():
            costs, name = load_json(folder / BEST_KNOWN), path.relative_to(folder).as_posix()
            if not isinstance(costs, dict):
                raise InputError(f'{folder / BEST_KNOWN}: write {{"file.vrp": cost, ...}}')
            if name in costs:
                return _cost(costs[name], f"{folder / BEST_KNOWN}: {name}")
    return None


def _set_cases(path: Path, instances: int) -> Iterator[BenchCase]:
    for index, data in enumerate(read_set(path, instances)):
        known = _cost(data.pop("reference"), f"{path}: reference") if "reference" in data else None
        yield BenchCase("sets", path.stem, f"{path.absolute()}/{index}", data.copy, known)


def _cost(value: Any, where: str) -> float:
    if type(value) not in (int, float) or not 0 < value < 1e300:
        raise InputError(f"{where}: the cost must be a number above 0, not {quoted(value)}")
    return float(value)
