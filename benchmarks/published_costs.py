"""Check every published solution in a data folder against its published cost.

    python benchmarks/published_costs.py DATA

DATA holds best_known.json, which maps instance files to costs, and a .sol beside some of them.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.text import load_json
from masksynth.solving.check import check, same_cost


def outcome_of(instance: Path, published: float) -> tuple[str, str]:
    try:
        result = check(instance, instance.with_suffix(".sol"))
    except InputError as error:
        return "refused" if "not modelled" in str(error) else "wrong", str(error)
    # A published solution that states a hundredth of its cost is exact only to whole units.
    scale = min(result.file.published_scale, 1)
    same = same_cost((result.objective or 0) * scale, published * scale)
    details = f"{result.summary()}; published {published:.10g} {' '.join(result.violations)}"
    return "right" if result.feasible and same else "wrong", details


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    outcomes = Counter[str]()
    for name, published in load_json(data / "best_known.json").items():
        if (data / name).with_suffix(".sol").exists():
            outcome, details = outcome_of(data / name, published)
            outcomes[outcome] += 1
            print(f"{outcome:8}{name:28}{details}")
    print(", ".join(f"{outcomes[name]} {name}" for name in ("right", "refused", "wrong")))
    return 1 if outcomes["wrong"] or not outcomes["right"] else 0


if __name__ == "__main__":
    sys.exit(main())
