"""A reward function for RL trainers, for masks and guides, and the prompt to train on."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from masksynth._util.code import digest
from masksynth.errors import InputError
from masksynth.evolution.queries import MAX_REPLY_CHARACTERS
from masksynth.evolution.replies import without_drafts
from masksynth.evolution.settings import Method, validated
from masksynth.evolution.task import NoCode
from masksynth.experiments.task_kinds import kind_named, task_of_kind
from masksynth.llm.providers.base import storable
from masksynth.masks.judge import Judge, LabelStore, Verdict
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec, load_spec

SpecLike = str | Path | Spec
Message = Mapping[str, Any]
ReplyLike = str | Message | Sequence[Message]

USUAL_WORK = Method().work
_SPECS_KEPT = 128  # with their labels; the whole suite fits
# Where each kind of mask begins. Any mask of one kind earns more than every mask of those before.
_RUNS, _WRONG, _SOUND, _ACCEPTED = 0.01, 0.05, 0.6, 0.8


def reward(
    completions: Sequence[ReplyLike],
    spec: SpecLike | Sequence[SpecLike],
    seed: int | Sequence[int] = 0,
    thinking: bool = False,
    task: str | Sequence[str] = "mask",
    mask: str | Sequence[str | None] | None = None,
    work: int = USUAL_WORK,
    **ignored: object,
) -> list[float]:
    """Judge the mask or score the guide in each reply, and return a reward from 0 to 1 for each.

    It is 0 for no runnable code, and rises with the code's quality. An accepted exact mask earns 1,
    as would a guide that closes the whole gap. Replies run only in the sandbox, and none affects
    another's reward.

    Args:
        completions: The replies. Each is a string, or chat messages, of which the assistant's
            last is read.
        spec: A spec's name or path for each reply, or one for all. Its checker is trusted.
        seed: Draws the judge's instances and their sizes: one for each reply, or one for all.
            Vary it in training, so that a model cannot learn which instances are tried.
        thinking: The prompt's template has opened the model's thinking. A reply that does not
            close it was cut off, and earns 0 whatever drafts it holds.
        task: `mask` or `guide`: one for each reply, or one for all.
        mask: For guides, the code of the spec's mask, which is judged first: one for each reply,
            or one for all. None takes the cache's, or else search's.
        work: For guides, the units of work that a step may take.
        ignored: Whatever else a trainer passes.

    Raises:
        InputError: A spec is wrong, or the arguments have other types or unequal lengths.
        NoMaskError: A guide's spec has no mask, and search finds none.
    """
    if isinstance(completions, str | bytes | Mapping):
        raise InputError("completions: give a list of replies, also if there is only one")
    if not isinstance(thinking, bool):
        raise InputError(f"thinking: give True or False, not {type(thinking).__name__}")
    texts = [_text_of(completion, thinking) for completion in completions]
    rewards = [0.0] * len(texts)
    for loaded, own_seed, kind, own_mask, places in _grouped(spec, seed, task, mask, len(texts)):
        codes = {place: code_in(texts[place], loaded, kind) for place in places}
        earn = _earning(loaded, own_seed, kind, own_mask, work)
        earned = {code: earn(code) for code in set(codes.values()) if code}
        for place, code in codes.items():
            rewards[place] = earned[code] if code else 0.0
    return rewards


def prompt_for(
    spec: SpecLike, prompt: str = "guided", task: str = "mask", work: int = USUAL_WORK
) -> str:
    """The first prompt that `run` or `guide` sends, for a data set to train or evaluate on.

    Args:
        spec: A variant's name, or the path of a spec.
        prompt: For a mask, `guided` or `plain`, as in `run`.
        task: `mask` or `guide`.
        work: For a guide, the units of work that a step may take.

    Raises:
        InputError: Any of them is wrong.
    """
    method = validated(Method, {"prompt": prompt, "work": work})
    return task_of_kind(kind_named(task))(load_spec(spec)).prompts(method).render("i1")


def code_in(reply: str, spec: Spec, kind: str = "mask") -> str | None:
    """The code that a run would take from this reply."""
    try:
        return task_of_kind(kind)(spec).read(without_drafts(storable(reply[:MAX_REPLY_CHARACTERS])))
    except NoCode:
        return None


def judge_afresh(code: str, spec: Spec, seed: int = 0) -> Verdict:
    """The verdict of `verify`, with kept labels. A judge learns from each mask, so it is new."""
    store = _labels_of(digest(spec.to_data()), spec.file, seed)
    with Sandbox() as sandbox:
        return Judge(spec, sandbox, seed, store=store).judge(code)


def reward_for(verdict: Verdict) -> float:
    """A verdict as one figure."""
    if verdict.accepted and not verdict.best_effort:
        return 1.0
    if verdict.right_moves is None:
        return 0.0
    # Blocking needed moves is the easy way to valid rollouts, so completeness scales everything.
    complete = verdict.completeness or 0.0
    if verdict.sound:
        quality = complete * (1 - (verdict.random_dead_end_rate or 0.0))
        return (_ACCEPTED if verdict.accepted else _SOUND) + 0.19 * quality
    quality = complete * (0.7 * verdict.right_moves + 0.3 * (verdict.validity_rate or 0.0))
    if verdict.verdict in ("error", "timeout", "refused"):  # only after it ran on tiny instances
        return _RUNS + 0.03 * quality
    return _WRONG + 0.45 * quality


@functools.lru_cache(_SPECS_KEPT)
def _labels_of(spec_digest: str, file: str | None, seed: int) -> LabelStore:
    """The file counts too, since a checker may read others beside it."""
    return LabelStore()


def _earning(
    spec: Spec, seed: int, kind: str, mask: str | None, work: int
) -> Callable[[str], float]:
    """What gives the reward of a reply's code."""
    if kind == "mask":
        return lambda code: reward_for(judge_afresh(code, spec, seed))
    from masksynth.experiments import guide_rewards  # it brings the route search

    work = validated(Method, {"work": work}).work
    scorer = guide_rewards.scorer_for(spec, guide_rewards.accepted_mask(spec, mask), work, seed)
    return functools.partial(guide_rewards.guide_reward, scorer)


def _grouped(
    specs: object, seeds: object, tasks: object, masks: object, count: int
) -> list[tuple[Spec, int, str, str | None, list[int]]]:
    """Each spec, seed, kind of task and mask, with the places of its replies."""
    places = defaultdict(list)
    given = {"spec": specs, "seed": seeds, "task": tasks, "mask": masks}
    each = zip(*(_for_each(name, value, count) for name, value in given.items()), strict=True)
    for place, (named, seed, task, mask) in enumerate(each):
        if not isinstance(named, SpecLike):
            raise InputError(f"spec: give names or paths, not {type(named).__name__}")
        if not isinstance(seed, Integral):
            raise InputError(f"seed: give whole numbers, not {type(seed).__name__}")
        if not isinstance(mask, str | None):
            raise InputError(f"mask: give the code of a mask, not {type(mask).__name__}")
        places[named, int(seed), kind_named(task), mask].append(place)
    loaded = {named: load_spec(named) for named in dict.fromkeys(key[0] for key in places)}
    return [(loaded[key[0]], *key[1:], own) for key, own in places.items()]


def _for_each(name: str, given: object, count: int) -> list[object]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given] * count
    if len(each := list(given)) != count:
        raise InputError(
            f"{name}: {len(each)} {name}s for {count} replies; give one, or one for each"
        )
    return each


def _text_of(completion: object, thinking: bool) -> str:
    if isinstance(completion, str) or completion is None:
        completion = {"content": completion}
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(m, Mapping) for m in messages):
        raise InputError("completions: give each reply as a string, or as a list of chat messages")
    *_, reply = {}, *(m for m in messages if m.get("role", "assistant") == "assistant")
    content = reply.get("content")
    parts = content if isinstance(content, list | tuple) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    is_open = thinking and not reply.get("reasoning_content")  # else the trainer has cut it out
    return "<think>" * is_open + "".join(text for text in texts if isinstance(text, str))
