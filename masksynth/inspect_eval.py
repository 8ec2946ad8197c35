"""The suite as an Inspect AI task, with scorers: `inspect eval masksynth/suite`.

Inspect imports this module for every command, so torch is imported only when a task is built.
"""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from masksynth.errors import InputError, MissingExtraError

try:
    import inspect_ai
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model
    from inspect_ai.scorer import (
        CORRECT,
        INCORRECT,
        Score,
        Scorer,
        Target,
        accuracy,
        grouped,
        mean,
        scorer,
        stderr,
    )
    from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
except ImportError:
    raise MissingExtraError(
        "masksynth.inspect_eval needs the extra masksynth[inspect]: pip install inspect-ai"
    ) from None

if TYPE_CHECKING:
    from masksynth.specs import Spec


@inspect_ai.task
def suite(
    suite_seed: int = 0,
    level: int | Sequence[int] | None = None,
    tasks: int | None = None,
    prompt: str = "guided",
    task: str = "mask",
    work: int = 500,
) -> Task:
    """The benchmark suite, with one query for each mask or guide.

    Args:
        suite_seed: The seed that the tasks are drawn from.
        level: One level or several. None is 1 to 4, and 1 to 3 for guides.
        tasks: The number of tasks of each level. None is all.
        prompt: `guided` or `plain`, as in `masksynth.run`.
        task: `mask` or `guide`. A guide's mask is search's, or else costs one more query.
        work: The units of work that a guide's step may take.

    Raises:
        InputError: An argument is wrong, such as an unknown level.
    """
    from masksynth.experiments.rewards import prompt_for
    from masksynth.experiments.suite_choice import choose_tasks
    from masksynth.experiments.task_kinds import kind_named

    kind = kind_named(task)
    options = {"suite": True, "suite_seed": suite_seed, "level": level, "tasks": tasks}
    choice, specs = choose_tasks(options, task=kind)
    assert choice is not None
    samples = [
        Sample(
            prompt_for(spec, prompt, kind, work),
            id=spec.name,
            metadata={"task": spec.name, **spec.suite.as_result_keys()},
        )
        for spec in specs
        if spec.suite
    ]
    average = accuracy if kind == "mask" else mean
    return Task(
        dataset=samples,
        solver=generate() if kind == "mask" else [ask_for_mask(prompt), generate()],
        scorer=mask_judge() if kind == "mask" else gap_closed(work),
        metrics=[
            average(),
            stderr(cluster="family"),
            grouped(average(), "level", all=False, name_template="level_{group_name}"),
        ],
        version=choice.version,
        metadata={"suite_version": choice.version, "suite_seed": choice.seed},
    )


@scorer(metrics=[accuracy(), stderr()])
def mask_judge() -> Scorer:
    """Scores a reply as correct if its mask is accepted.

    At the suite's level 5, the score is the share of random rollouts that a sound mask finishes.

    A sample of your own names its spec in `metadata["spec"]`. The score's explanation is the
    counterexample, and its metadata has the `verdict`, the `reward` and `random_dead_end_rate`.
    """

    async def score(state: TaskState, target: Target) -> Score:
        return await asyncio.to_thread(_judged, state.output.completion, state.metadata)

    return score


@solver
def ask_for_mask(prompt: str = "guided") -> Solver:
    """Where search finds no mask, asks the model for one, in a conversation of its own."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        from masksynth.experiments import guide_rewards, rewards

        spec = _spec_of(state.metadata)
        if await asyncio.to_thread(guide_rewards.searched_mask, spec) is None:
            output = await get_model().generate(rewards.prompt_for(spec, prompt))
            state.metadata["mask"] = rewards.code_in(output.completion, spec)
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def gap_closed(work: int = 500) -> Scorer:
    """Scores a reply by the share of the gap that its guide closes on the test instances.

    That is 0 without an accepted mask, and for a guide that fails or does harm. A sample of your
    own names its spec in `metadata["spec"]`, and may give a mask's code in `metadata["mask"]`.
    The score's metadata has the `verdict`, `work`, the gaps, and `closed`, which may be negative.
    """

    async def score(state: TaskState, target: Target) -> Score:
        return await asyncio.to_thread(_scored, state.output.completion, state.metadata, work)

    return score


def _scored(reply: str, metadata: dict[str, Any], work: int) -> Score:
    from masksynth.experiments import guide_rewards, rewards
    from masksynth.guides.assessing import on_test_instances

    spec = _spec_of(metadata)
    if (code := rewards.code_in(reply, spec, "guide")) is None:
        return Score(
            value=0.0, explanation="The reply holds no guide.", metadata={"verdict": "no_code"}
        )
    if mask := metadata.get("mask"):
        judged = rewards.judge_afresh(mask, spec)
        mask, why = mask if judged.accepted else None, judged.counterexample
    else:
        mask, why = guide_rewards.searched_mask(spec), "There is no mask to score the guide under."
    if mask is None:
        return Score(value=0.0, answer=code, explanation=why, metadata={"verdict": "no_mask"})
    verdict = on_test_instances(guide_rewards.scorer_for(spec, mask, work), code)
    shown = {"verdict", "work", "gap", "unguided_gap", "gap_without_network", "closed"}
    return Score(
        value=max(verdict.closed or 0.0, 0.0),
        answer=code,
        explanation=verdict.counterexample,
        metadata=verdict.model_dump(include=shown),
    )


def _judged(reply: str, metadata: dict[str, Any]) -> Score:
    from masksynth.experiments import rewards
    from masksynth.experiments.suite import OPEN_LEVEL

    spec = _spec_of(metadata)
    code = rewards.code_in(reply, spec)
    verdict = rewards.judge_afresh(code, spec) if code else None
    rate = verdict.random_dead_end_rate if verdict else None
    value: str | float = CORRECT if verdict and verdict.accepted else INCORRECT
    if "spec" not in metadata and metadata["level"] == OPEN_LEVEL:
        value = 0.0 if rate is None else 1 - rate
    return Score(
        value=value,
        answer=code,
        explanation=verdict.counterexample if verdict else "The reply holds no mask.",
        metadata={
            "verdict": verdict.verdict if verdict else "no_code",
            "reward": rewards.reward_for(verdict) if verdict else 0.0,
            "random_dead_end_rate": rate,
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
