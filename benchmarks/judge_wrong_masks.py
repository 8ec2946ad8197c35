"""Test the judge with masks that a model wrote to fool it.

    python benchmarks/judge_wrong_masks.py benchmarks/wrong_masks/fresh.md [--seed N] [NAME ...]

Each mask stands under a heading `### NAME spec=SPEC`, with its author's word on when it is wrong.
That word is printed for each mask that gets through: one that is accepted, or graded as sound.
"""

import argparse
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from masksynth.experiments.rewards import judge_afresh, reward_for
from masksynth.specs import load_spec

_ENTRY = re.compile(r"^### (\S+) spec=(\S+)\n(.*?)\n```python\n(.*?)^```", re.S | re.M)


@dataclass(frozen=True)
class WrongMask:
    name: str
    spec: str
    fault: str
    code: str


def read_masks(path: Path) -> list[WrongMask]:
    return [WrongMask(*parts) for parts in _ENTRY.findall(path.read_text(encoding="utf-8"))]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("names", nargs="*", help="only these masks")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    counts: Counter[str] = Counter()
    for mask in read_masks(options.file):
        if options.names and mask.name not in options.names:
            continue
        verdict = judge_afresh(mask.code, load_spec(mask.spec), options.seed)
        outcome = f"{verdict.verdict} {verdict.stage or ''}"
        print(f"{mask.name:36}{mask.spec:18}{outcome:24}reward {reward_for(verdict):.2f}")
        print(f"    {mask.fault}\n" * verdict.sound, end="", flush=True)
        counts["got through" if verdict.sound else "refused"] += 1
    print(f"refused: {counts['refused']}; got through: {counts['got through']}")


if __name__ == "__main__":
    main()
