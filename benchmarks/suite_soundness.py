"""Is every task of the suite sound? Its reference must be accepted, and its rule must bind.

    python benchmarks/suite_soundness.py --seed 0 --seed 1 --seed 2 --out soundness.jsonl

Each task's judge is given its reference mask from the tests, and a mask that leaves the family's
rule out, which it must refuse. With `--out`, a second call skips the tasks that were found sound,
unless they or their masks have changed. With `--against SEED`, the judge also gets the reference
of the same task of that seed, with its arguments renamed and on this task's base.

A task of level 5 must also be open: over a fifth of the reference's random rollouts die, and yet
ten points fewer than under the plain mask, which tests only the next move. With `--replies`, the
stored model-answered masks of level 5 are judged too.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import torch

from masksynth._util.code import digest
from masksynth.experiments.suite import LEVELS, OPEN_LEVEL, SUITE_VERSION, SuiteTask, suite_tasks
from masksynth.masks.judge import Judge
from masksynth.masks.source import extract_code
from masksynth.sandbox import Sandbox
from urs_core.policies.simple import BrimPolicy, RandomPolicy

sys.path.insert(0, str(Path(__file__).parents[1]))  # the package holds no reference mask
references = importlib.import_module("tests.experiments.suite.references")

QUICK_EXAMPLES = 2
OPEN_RATE, LEAST_GAIN = 0.2, 0.1
ROLES = "reference", "plain", "model_answered", "without_rule", "other_seed"
REPLIES = Path(__file__).parents[1] / "docs" / "replays" / "level5"

Record = dict[str, Any]


def main() -> int:
    options = _options()
    torch.set_num_threads(1)
    earlier = {record["key"]: record for record in _stored(options.out) if record["sound"]}
    records = []
    with Sandbox() as sandbox:
        for task in _chosen(options):
            masks = _masks(task, options.against)
            if options.replies and (reply := REPLIES / f"{task.name}.txt").is_file():
                masks["model_answered"] = extract_code(reply.read_text(encoding="utf-8")) or ""
            key = digest([task.spec.fingerprint, masks, options.quick, options.judge_seed])
            record = earlier.get(key) or {"key": key, **_judged(task, masks, sandbox, options)}
            if options.out and key not in earlier:
                with options.out.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(record) + "\n")
            print(_line(record), flush=True)
            records.append(record)
    _summarise(records)
    return 0 if records and all(record["sound"] for record in records) else 1


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, action="append", help="of the suite; 0, 1 and 2 by default")
    add("--level", type=int, action="append", choices=LEVELS, default=[])
    add("--family", action="append", default=[])
    add("--number", type=int, action="append", default=[], help="only each family's Nth task")
    add("--judge-seed", type=int, default=0)
    add("--against", type=int, metavar="SEED", help="also judge that seed's references")
    add("--replies", action="store_true", help="also judge the stored replies of a model")
    add("--quick", action="store_true", help="no URS rollouts, and few Hypothesis examples")
    add("--out", type=Path, help="a JSON Lines file to resume from and add to")
    return parser.parse_args()


def _chosen(options: argparse.Namespace) -> list[SuiteTask]:
    tasks = [task for seed in options.seed or range(3) for task in suite_tasks(seed, options.level)]
    if unknown := set(options.family) - {task.family for task in tasks}:
        sys.exit(f"these levels have no family {', '.join(sorted(unknown))}")
    return [
        task
        for task in tasks
        if (not options.family or task.family in options.family)
        and (not options.number or task.number in options.number)
    ]


def _stored(path: Path | None) -> list[Record]:
    """The whole lines of an earlier call, which may have been killed while it wrote."""
    if path is None or not path.exists():
        return []
    whole = path.read_text(encoding="utf-8").rpartition("\n")[0]
    os.truncate(path, len(whole.encode()) + bool(whole))
    return [json.loads(line) for line in whole.splitlines()]


def _masks(task: SuiteTask, against: int | None) -> dict[str, str]:
    masks = {
        "reference": references.reference_mask(task),
        "without_rule": references.mask_without_the_rule(task),
    }
    if task.level == OPEN_LEVEL:
        masks["plain"] = references.plain_mask(task)
    if against is not None:
        place = task.family, task.number
        other = next(t for t in suite_tasks(against) if (t.family, t.number) == place)
        own = replace(task.rules[0], twists=other.rules[0].twists)
        masks["other_seed"] = references.reference_mask(replace(task, rules=(own, *task.rules[1:])))
    return masks


def _judged(
    task: SuiteTask, masks: dict[str, str], sandbox: Sandbox, options: argparse.Namespace
) -> Record:
    policies = {"brim-filling": BrimPolicy(), "random": RandomPolicy()} if options.quick else None
    examples = {"examples": QUICK_EXAMPLES} if options.quick else {}
    judge = Judge(task.spec, sandbox, options.judge_seed, policies=policies)
    started = _cpu_seconds()
    judge.diagnose()
    record: Record = {"suite_version": SUITE_VERSION, "name": task.name, "base": task.base}
    record["labelling_seconds"] = round(_cpu_seconds() - started, 1)
    for role, code in masks.items():
        started = _cpu_seconds()
        verdict = judge.judge(code, **examples)
        record[role] = {
            **verdict.model_dump(include={"verdict", "random_dead_end_rate", "counterexample"}),
            "seconds": round(_cpu_seconds() - started, 1),
        }
    fault = _fault(record)
    return record | {"sound": not fault, "fault": fault}


def _fault(record: Record) -> str | None:
    for role in ("reference", "plain"):
        if role in record and record[role]["verdict"] != "accepted":
            return f"{role}: {record[role]['counterexample']}"
    if record["without_rule"]["verdict"] not in ("invalid", "dead_end"):
        return "the rule does not bind"
    if "plain" in record:
        best, plain = (record[role]["random_dead_end_rate"] for role in ("reference", "plain"))
        if not OPEN_RATE < best <= plain - LEAST_GAIN:
            return "the task is not open"
    return None


def _cpu_seconds() -> float:
    """Of this process and the sandbox's."""
    children = (child.cpu_times() for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(sum(times[:4]) for times in children)


def _line(record: Record) -> str:
    line = f"{record['name']:26} {record['base']:8} labelled in {record['labelling_seconds']:4} s"
    for role in ROLES:
        if found := record.get(role):
            rate = found["random_dead_end_rate"]
            died = "" if rate is None else f", {rate:.1%} died"
            line += f"; {role} {found['verdict']} ({found['seconds']} s{died})"
    return line if record["sound"] else f"{line}\n  NOT SOUND: {record['fault']}"


def _summarise(records: list[Record]) -> None:
    print(f"sound: {sum(record['sound'] for record in records)} of {len(records)}")
    for role in ROLES:
        if found := [record[role] for record in records if role in record]:
            accepted = sum(each["verdict"] == "accepted" for each in found)
            median = statistics.median(each["seconds"] for each in found)
            print(f"{role}: {accepted} of {len(found)} accepted; median {median:g} CPU seconds")


if __name__ == "__main__":
    sys.exit(main())
