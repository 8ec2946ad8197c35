"""Search for the masks of user-defined rules of many kinds, listed in own_constraints.yaml.

python benchmarks/own_constraints.py
python benchmarks/own_constraints.py --show zone_changes cash_balance
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from masksynth.masks.judge import Judge
from masksynth.masks.search import search_mask
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec, load_spec

RULES = Path(__file__).with_suffix(".yaml")

CHECKER = """
from itertools import accumulate, combinations, pairwise

BROKEN = compile({broken!r}, "broken", "eval")


def waits(instance, route):
    windows, found = instance["time_windows"], []
    time = windows[route[0]][0]
    for a, b in pairwise(route):
        time += instance["distance_matrix"][a][b]
        found.append(max(0, windows[b][0] - time))
        time += found[-1] + instance["service_time"][b]
    return found


def is_broken(instance, route):
    legs = [instance["distance_matrix"][a][b] for a, b in pairwise(route)]
    names = dict(route=route, stops=route[1:], legs=legs, steps=list(pairwise(route[1:])))
    return eval(BROKEN, dict(globals(), instance=instance, **instance, **names))


def check(instance, routes):
    return [f"{{r}} breaks the rule" for r in routes if r[1:] and is_broken(instance, r)]
"""


def spec_of(rule: dict[str, Any]) -> Spec:
    entries = {key: value for key, value in rule.items() if key != "broken"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rule.py").write_text(CHECKER.format(broken=rule["broken"]))
        Path(folder, "rule.yaml").write_text(yaml.safe_dump(entries | {"checker": "rule.py"}))
        return load_spec(Path(folder, "rule.yaml"))


def main() -> None:
    rules = yaml.safe_load(RULES.read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(rules))
    parser.add_argument("--show", action="store_true", help="print each mask")
    options = parser.parse_args()
    accepted = 0
    with Sandbox() as sandbox:
        for name in options.names:
            began, spec = time.process_time(), spec_of(rules[name])
            result = search_mask(spec, Judge(spec, sandbox))
            accepted += result.verdict.accepted
            seconds = time.process_time() - began
            print(f"{name:28} {result.verdict.verdict:10} {seconds:5.1f} CPU s", flush=True)
            if options.show:
                print(result.code, result.verdict.counterexample or "", sep="\n", flush=True)
    print(f"{accepted} of {len(options.names)} accepted")


if __name__ == "__main__":
    main()
