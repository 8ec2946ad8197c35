"""The suite as an Inspect AI task, and the judge as its scorer: `inspect eval masksynth/suite`.

Inspect imports this module for every command, so torch is imported only when a task is built.
"""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from masksynth.errors import InputError, MissingExtraError

try:
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import (
        CORRECT,
        INCORRECT,
        Score,
        Scorer,
        Target,
        accuracy,
        grouped,
        scorer,
        stderr,
    )
    from inspect_ai.solver import TaskState, generate
except ImportError:
    raise MissingExtraError(
        "masksynth.inspect_eval needs the extra masksynth[inspect]: pip install inspect-ai"
    ) from None

if TYPE_CHECKING:
    from masksynth.specs import Spec


@task
def suite(
    suite_seed: int = 0,
    level: int | Sequence[int] | None = None,
    tasks: int | None = None,
    prompt: str = "guided",
) -> Task:
    """The benchmark suite, with one query for each task.

    Args:
        suite_seed: The seed that the tasks are drawn from.
        level: One level or several. None is all.
        tasks: The number of tasks of each level. None is all.
        prompt: `guided` or `plain`, as in `masksynth.run`.

    Raises:
        InputError: An argument is wrong, such as an unknown level.
    """
    from masksynth.experiments.rewards import prompt_for
    from masksynth.experiments.suite_choice import choose_tasks

    options = {"suite": True, "suite_seed": suite_seed, "level": level, "tasks": tasks}
    choice, specs = choose_tasks(options)
    assert choice is not None
    samples = [
        Sample(
            prompt_for(spec, prompt),
            id=spec.name,
            metadata={"task": spec.name, **spec.suite.as_result_keys()},
        )
        for spec in specs
        if spec.suite
    ]
    return Task(
        dataset=samples,
        solver=generate(),
        scorer=mask_judge(),
        metrics=[
            accuracy(),
            stderr(cluster="family"),
            grouped(accuracy(), "level", all=False, name_template="level_{group_name}"),
        ],
        version=choice.version,
        metadata={"suite_version": choice.version, "suite_seed": choice.seed},
    )


@scorer(metrics=[accuracy(), stderr()])
def mask_judge() -> Scorer:
    """Scores a reply as correct if its mask is accepted.

    A sample of your own names its spec in `metadata["spec"]`. The score's explanation is the
    counterexample, and its metadata has the `verdict`, the `reward` and `random_dead_end_rate`.
    """

    async def score(state: TaskState, target: Target) -> Score:
        return await asyncio.to_thread(_judged, state.output.completion, state.metadata)

    return score


def _judged(reply: str, metadata: dict[str, Any]) -> Score:
    from masksynth.experiments import rewards

    spec = _spec_of(metadata)
    code = rewards.code_in(reply, spec)
    verdict = rewards.judge_afresh(code, spec) if code else None
    return Score(
        value=CORRECT if verdict and verdict.accepted else INCORRECT,
        answer=code,
        explanation=verdict.counterexample if verdict else "The reply holds no mask.",
        metadata={
            "verdict": verdict.verdict if verdict else "no_code",
            "reward": rewards.reward_for(verdict) if verdict else 0.0,
            "random_dead_end_rate": verdict.random_dead_end_rate if verdict else None,
        },
    )


def _spec_of(metadata: dict[str, Any]) -> "Spec":
    """A suite task is drawn again from its seed, so a log holds no checker that scoring runs."""
    from masksynth.experiments.suite import SUITE_VERSION, suite_tasks
    from masksynth.specs import load_spec

    if "spec" in metadata:
        return load_spec(metadata["spec"])
    if metadata.get("suite_version") == SUITE_VERSION:
        for drawn in suite_tasks(metadata["suite_seed"], [metadata["level"]]):
            if drawn.name == metadata["task"]:
                return drawn.spec
    raise InputError(
        f"this sample is no task of suite version {SUITE_VERSION}; "
        'give the name or path of its spec in metadata["spec"]'
    )
