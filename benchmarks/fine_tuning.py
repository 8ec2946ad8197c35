"""What fine-tuning URS gains on three tasks of the suite, by CPU time on one thread.

    OMP_NUM_THREADS=1 python benchmarks/fine_tuning.py --out runs/fine-tuning

Each task gets a folder in --out with TASK.yaml, its reference mask.py and weights.safetensors,
which `bench` and `solve` take. A second call goes on from the checkpoints there. The gaps are those
of `bench --time-limit 0`, whose instances no training has drawn.
"""

import argparse
import importlib
import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean, stdev

import masksynth
from masksynth import cli
from masksynth._util.tables import NO_FIGURE, Table
from masksynth.experiments.suite import SuiteTask, suite_tasks
from masksynth.solving.efforts import torch_within
from urs_core.training.trainer import CHECKPOINT
from urs_core.weights.files import read_tensors

sys.path.insert(0, str(Path(__file__).parents[1]))  # the package holds no reference mask
references = importlib.import_module("tests.experiments.suite.references")

TASKS = ("second_capacity_1_s0", "districts_1_s0", "exposure_1_s0")


def fine_tune(task: SuiteTask, folder: Path, options: argparse.Namespace) -> Path:
    spec, mask = task.write(folder), folder / "mask.py"
    mask.write_text(references.reference_mask(task), encoding="utf-8")
    resume = (folder / CHECKPOINT).exists()
    return masksynth.train(
        folder,
        changes={"cpu_clock": True} | ({"own_inputs": []} if options.without_inputs else {}),
        specs=spec.absolute(),
        mask=mask,
        minutes=options.minutes,
        start_from="urs",
        resume=resume,
        device="cpu",
        on_score=lambda score: print(task.name, score, file=sys.stderr, flush=True),
    )


def gaps(
    spec: Path, weights: str | Path, guide: str | Path, options: argparse.Namespace
) -> list[float]:
    given = {
        "mask": spec.with_name("mask.py"),
        "weights": weights,
        "guide": guide,
        "instances": options.instances,
        "customers": options.customers,
        "reference-seconds": options.reference_seconds,
        "out": spec.with_name("bench"),
    }
    command = ["bench", str(spec), "--resume", "--json", "--time-limit=0", "--threads=1"]
    with redirect_stdout(io.StringIO()) as printed:
        if status := cli.main(command + [f"--{name}={value}" for name, value in given.items()]):
            sys.exit(f"bench ended with status {status}, so some instance has no gap")
    return [json.loads(line)["construction_gap"] for line in printed.getvalue().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True)
    add("--tasks", nargs="+", default=TASKS, help="of the suite's seed 0")
    add("--minutes", type=float, default=10, help="of CPU time, for each task")
    add("--without-inputs", action="store_true", help="the control, which sees no attribute")
    add("--guides", type=Path, help="a folder that guide_strategies.py has filled")
    add("--instances", type=int, default=20)
    add("--customers", type=int, default=50)
    add("--reference-seconds", type=float, default=2)
    options = parser.parse_args()
    rows, known = [], {task.name: task for task in suite_tasks(0)}
    if unknown := set(options.tasks) - known.keys():
        parser.error(f"no task {min(unknown)}; `masksynth suite` lists them")
    for name in options.tasks:
        with torch_within(1):
            weights = fine_tune(known[name], options.out / name, options)
        spec = weights.with_name(f"{name}.yaml")
        before, after = gaps(spec, "urs", "none", options), gaps(spec, weights, "none", options)
        gains = [old - new for old, new in zip(before, after, strict=True)]
        error = f"{stdev(gains) / len(gains) ** 0.5:.2f}" if len(gains) > 1 else NO_FIGURE
        steps = read_tensors(weights)[1]["progress"]["steps"]
        means = [f"{fmean(before):.2f}%", f"{fmean(after):.2f}%", f"{fmean(gains):.2f} ± {error}"]
        guide = options.guides and options.guides / name / "refine" / "guide.py"
        guided = f"{fmean(gaps(spec, 'urs', guide, options)):.2f}%" if guide else NO_FIGURE
        rows.append([name, known[name].base, str(steps), *means, guided])
    header = ["Task", "Base", "Steps", "Shipped weights", "Fine-tuned", "Gain in points"]
    header += ["Shipped weights and a guide"]
    note = (
        f"Construction's gap to the compiled search at {options.reference_seconds:g} s, on "
        f"{options.instances} instances of {options.customers} customers, with a standard error."
    )
    title = f"Fine-tuning for {options.minutes:g} CPU minutes"
    print(Table(title, header, rows, note, text_columns=2).markdown())


if __name__ == "__main__":
    main()
