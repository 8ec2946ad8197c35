"""Reference solutions on disk, one JSON file each."""

import hashlib
import json
from pathlib import Path

from masksynth._util.folders import write_file
from masksynth.errors import InputError
from masksynth.formats.solutions import routes_from_data
from masksynth.formats.text import load_json
from urs_core.instances.plain import Route, Routes

FORMAT_VERSION = 1


def entry_path(folder: Path, *key: object) -> Path:
    """Where the reference is kept that the JSON values in `key` decide."""
    text = json.dumps([FORMAT_VERSION, *key], sort_keys=True)
    return folder / f"{hashlib.sha256(text.encode()).hexdigest()}.json"


def cached_routes(path: Path) -> Routes | None:
    """The routes in an entry, or None if it is missing or damaged."""
    try:
        entry = load_json(path)
        if isinstance(entry, dict) and entry.get("version") == FORMAT_VERSION:
            return routes_from_data(entry, str(path))
    except InputError:
        pass
    return None


def keep_routes(path: Path, routes: Routes) -> None:
    entry: dict[str, object] = {"version": FORMAT_VERSION, "routes": routes}
    driven = [Route.of(route) for route in routes]
    if any(route.vehicle is not None for route in driven):
        entry |= {"vehicles": [r.vehicle for r in driven], "units": [r.unit for r in driven]}
    write_file(path, json.dumps(entry))
