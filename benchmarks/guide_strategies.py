"""How much of the gap each strategy closes, on suite tasks under their reference masks.

OMP_NUM_THREADS=1 python -m benchmarks.guide_strategies OUT --llm MODEL

Run again with the same OUT, it pays for no reply twice. With --answers-in, the model is reached
through files, and the runs of one task share their replies to the first prompt.
"""

import argparse
import importlib
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import masksynth
from benchmarks.answers_by_file import AnswersByFile
from masksynth.evolution.log import RunRecord
from masksynth.experiments.suite import SuiteTask, suite_tasks
from masksynth.guides.results import GUIDE_RESULTS, GuideSummary

TASKS = ("second_capacity", "urgent_first", "districts", "compartments", "exposure", "breaks")
CONTROL = "search"


def run(task: SuiteTask, strategy: str, options: argparse.Namespace) -> RunRecord:
    folder = options.out / task.name / strategy
    record = GUIDE_RESULTS.read(folder)
    if record and record.end and record.end.stop in ("max_queries", "accepted", "exhausted"):
        return record
    mask = options.out / task.name / "mask.py"
    asked = [reply.prompt for reply in record.replies] if record else []
    llm = AnswersByFile(options.answers_in, asked) if options.answers_in else options.llm
    how = {"llm": CONTROL} if strategy == CONTROL else {"llm": llm, "strategy": strategy}
    masksynth.guide(
        task.spec, mask=mask, out=folder, resume=bool(record), max_queries=options.queries, **how
    )
    record = GUIDE_RESULTS.read(folder)
    assert record
    return record


def table(records: dict[tuple[str, str], RunRecord]) -> str:
    """The share closed on test instances, and in brackets by the guides as they were written."""
    runs = {key: GuideSummary.of(record) for key, record in records.items()}
    tasks, strategies = (list(dict.fromkeys(names)) for names in zip(*runs, strict=True))

    def cell(own: list[GuideSummary]) -> str:
        closed = statistics.fmean(run.closed or 0 for run in own)
        return f"{closed:.0%} ({statistics.fmean(run.closed_untuned for run in own):.0%})"

    rows = [["Task", "Gap without a guide", *strategies]]
    for name, group in [*((task, [task]) for task in tasks), ("Mean", tasks)]:
        gap = statistics.fmean(runs[task, strategies[0]].unguided_gap or 0 for task in group)
        rows.append([name, f"{gap:.1f}%", *(cell([runs[t, s] for t in group]) for s in strategies)])
    for figure in ("gap", "gap_without_network"):
        means = (
            statistics.fmean(getattr(runs[t, s], figure) or 0 for t in tasks) for s in strategies
        )
        rows.append([f"Mean {figure}", "", *(f"{mean:.1f}%" for mean in means)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def operators(records: list[RunRecord]) -> str:
    """How often each kind of step, after a run's first guide, beat all before it while evolving."""
    tries: dict[str, list[bool]] = {}
    for record in records:
        for place, judged in enumerate(record.candidates[1:], 1):
            best = max(each.verdict.rank for each in record.candidates[:place])
            tries.setdefault(judged.operator, []).append(judged.verdict.rank > best)
    return ", ".join(f"{name} {sum(won)} of {len(won)}" for name, won in sorted(tries.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path)
    add("--llm", default=CONTROL)
    add("--answers-in", type=Path, metavar="FOLDER")
    add("--tasks", nargs="+", default=TASKS, help="families; each one's first task of seed 0")
    add("--strategies", nargs="+", default=[CONTROL, "sample", "refine", "eoh"])
    add("--queries", type=int, default=8)
    options = parser.parse_args()
    tasks = [task for task in suite_tasks() if task.family in options.tasks and task.number == 1]
    references = importlib.import_module("tests.experiments.suite.references")
    for task in tasks:
        (options.out / task.name).mkdir(parents=True, exist_ok=True)
        mask = references.reference_mask(task)
        (options.out / task.name / "mask.py").write_text(mask, encoding="utf-8")
    pairs = [(task, strategy) for task in tasks for strategy in options.strategies]
    with ThreadPoolExecutor(len(pairs)) as pool:  # they mostly wait for the model
        records = list(pool.map(lambda pair: run(pair[0], pair[1], options), pairs))
    print(table({(t.family, s): record for (t, s), record in zip(pairs, records, strict=True)}))
    print(f"New bests: {operators(records)}")


if __name__ == "__main__":
    main()
