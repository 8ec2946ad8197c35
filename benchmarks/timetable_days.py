"""Days with rests, closings, places, time costs and replanning.

python benchmarks/timetable_days.py tiny       # verdicts and optima against brute force
python benchmarks/timetable_days.py large      # 120 orders, 5 s against 60 s, on idle cores
"""

import argparse
import importlib
import sys
from pathlib import Path
from statistics import fmean

import masksynth

sys.path.insert(0, str(Path(__file__).parents[1]))  # brute force is the tests' own
days = importlib.import_module("tests.support.timetable_days")


def tiny(options: argparse.Namespace) -> None:
    seeds = range(options.seed, options.seed + options.days)
    print("| Days | With a plan | Plans judged | Wrong verdicts or costs | Optimal |")
    for replanned in (False, True):
        trials = [days.trial(seed, replanned, options.iterations) for seed in seeds]
        solvable = [trial for trial in trials if trial.best is not None]
        missed = [trial.seed for trial in solvable if not trial.is_optimal]
        wrong = [trial.seed for trial in trials for _ in trial.wrong]
        print(
            f"| {len(trials)}{' replanned' * replanned} | {len(solvable)} | "
            f"{sum(trial.judged for trial in trials)} | {len(wrong)} | "
            f"{len(solvable) - len(missed)} |"
        )
        if missed or wrong:
            print(f"seeds missed: {missed}; wrong: {sorted(set(wrong))}", file=sys.stderr)


def large(options: argparse.Namespace) -> None:
    gaps = []
    print("| Day | Short runs' gaps | Long run's cost |")
    for seed in range(options.seed, options.seed + options.large_days):
        day = days.large_day(seed, options.orders)
        best = masksynth.solve(day, time_limit=12 * options.seconds).objective
        runs = [masksynth.solve(day, time_limit=options.seconds, seed=s) for s in (1, 2)]
        own = [run.objective / best - 1 if run.objective and best else float("inf") for run in runs]
        gaps += own
        print(f"| {seed} | {', '.join(f'{gap:.2%}' for gap in own)} | {best} |", flush=True)
    print(f"Mean {fmean(gaps):.2%}, worst {max(gaps):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", choices=["tiny", "large"])
    add("--seed", type=int, default=1000)
    add("--days", type=int, default=600)
    add("--iterations", type=int, default=3000, help="for a tiny day")
    add("--large-days", type=int, default=3)
    add("--orders", type=int, default=120)
    add("--seconds", type=float, default=5, help="of a short run; the long one has 12 times that")
    options = parser.parse_args()
    {"tiny": tiny, "large": large}[options.part](options)


if __name__ == "__main__":
    main()
