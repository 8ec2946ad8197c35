"""Search for every built-in variant's mask from an empty cache, labelling and judging included.

python benchmarks/search_all.py
python benchmarks/search_all.py --out masks cvrp amdcvrpbpltw
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from masksynth.errors import NoMaskError
from masksynth.masks.accepted import mask_for
from masksynth.specs import load_spec
from urs_core.problem.variants import VARIANT_NAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANT_NAMES)
    parser.add_argument("--out", type=Path, help="a folder to write the masks to")
    options = parser.parse_args()
    seconds, failures = {}, 0
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MASKSYNTH_CACHE"] = cache
        for name in options.variants:
            began = time.perf_counter()
            try:
                code = mask_for(load_spec(name))
            except NoMaskError as failure:
                print(failure, file=sys.stderr)
                failures += 1
            else:
                if options.out:
                    options.out.mkdir(parents=True, exist_ok=True)
                    (options.out / f"{name.lower()}.py").write_text(code, encoding="utf-8")
            seconds[name] = time.perf_counter() - began
            print(f"{name:14} {seconds[name]:5.1f} s", flush=True)
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"{len(seconds) - failures} of {len(seconds)} accepted in {sum(seconds.values()):.0f} s")
    print(f"slowest: {slowest}, {seconds[slowest]:.1f} s")
    print(f"CPU time, without the sandbox's workers: {time.process_time():.0f} s")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
