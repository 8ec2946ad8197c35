"""URS's construction with the shipped guides and without, on the variants that it never trained on.

OMP_NUM_THREADS=1 python -m benchmarks.guided_variants OUT

It runs `masksynth bench unseen --time-limit 0` twice, against the same PyVRP references, and prints
the mean gap and CPU time by the guide that serves a variant.
"""

import argparse
import contextlib
import io
import json
import statistics
from pathlib import Path
from typing import Any

from masksynth.cli import main as masksynth
from masksynth.solving.guide_store import shipped_guides
from urs_core.problem.variants import variant


def bench(options: argparse.Namespace, name: str, *more: str) -> list[dict[str, Any]]:
    folder = options.out / name
    sizes = f"--instances={options.instances}", f"--customers={options.customers}"
    arguments = ["bench", *options.variants, *sizes, "--time-limit=0", "--threads=1", "--json"]
    arguments += [f"--reference-seconds={options.reference_seconds}", f"--out={folder}", *more]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        masksynth([*arguments, *["--resume"] * folder.exists()])
    lines = map(json.loads, printed.getvalue().splitlines())
    return [line for line in lines if line.get("construction_gap") is not None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path)
    add("--variants", nargs="+", default=["unseen"])
    add("--instances", type=int, default=1)
    add("--customers", type=int, default=100)
    add("--reference-seconds", type=float, default=5)
    options = parser.parse_args()
    plain = {(line["row"], line["name"]): line for line in bench(options, "plain", "--guide=none")}
    groups: dict[str, list[tuple[dict[str, Any], dict[str, Any]]]] = {}
    for line in bench(options, "guided"):
        serving = (n for n, guide in shipped_guides().items() if guide.serves(variant(line["row"])))
        for group in next(serving, "no guide"), "~all":
            groups.setdefault(group, []).append((plain[line["row"], line["name"]], line))
    print("| Guide | Instances | Without | With | Wins : losses | CPU time |")
    for name, pairs in sorted(groups.items()):
        without, guided = (
            [line["construction_gap"] for line in each] for each in zip(*pairs, strict=True)
        )
        wins = sum(own < other for own, other in zip(guided, without, strict=True))
        losses = sum(own > other for own, other in zip(guided, without, strict=True))
        times = [sum(line["cpu_seconds"] for line in each) for each in zip(*pairs, strict=True)]
        print(
            f"| {name.strip('~')} | {len(pairs)} | {statistics.fmean(without):.1f}% | "
            f"{statistics.fmean(guided):.1f}% | {wins} : {losses} | {times[1] / times[0]:.1f} x |"
        )


if __name__ == "__main__":
    main()
