"""How long the judge takes to label a spec, to refuse a wrong mask and to accept a right one.

python benchmarks/judge_speed.py [SPEC ...]
python benchmarks/judge_speed.py cvrptw_breaks=mask.py
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from masksynth.masks.accepted import mask_for
from masksynth.masks.judge import Judge
from masksynth.sandbox import Sandbox
from masksynth.specs import load_spec

SPECS = ["tsp", "op", "cvrp", "apdcvrp", "cvrptw", "amdcvrpbpltw"]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(name: str, sandbox: Sandbox) -> tuple[float, float, float]:
    """Seconds to label, to refuse (the median of five) and to accept, on unseen instances too."""
    name, _, file = name.partition("=")
    spec = load_spec(name)
    right = Path(file).read_text(encoding="utf-8") if file else mask_for(spec)
    # With all of the right mask's arguments and work, a refusal costs what it would in a run.
    wrong = "return visited | ".join(right.rsplit("return ", 1))
    judge = Judge(spec, sandbox, seed=1)

    def expect(code: str, accepted: bool) -> None:
        if judge.judge(code).accepted != accepted:
            raise SystemExit(f"{name}: the judge's verdict is not the expected one")

    labelling = seconds(judge.diagnose)
    refusal = median(seconds(lambda: expect(wrong, False)) for _ in range(5))
    return labelling, refusal, seconds(lambda: expect(right, True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=SPECS)
    print(f"{'spec':16}{'label':>8}{'refuse':>8}{'accept':>8}")
    with Sandbox() as sandbox:
        for name in parser.parse_args().specs:
            print(f"{name:16}" + "".join(f"{s:7.2f}s" for s in measure(name, sandbox)), flush=True)


if __name__ == "__main__":
    main()
