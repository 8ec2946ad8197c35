from pathlib import Path

import pytest

from masksynth import InputError, prompt_for, reward
from masksynth.experiments import rewards
from masksynth.masks.judge import Verdict, judge
from tests.support.replies import ALWAYS_HOME, PROSE, RIGHT, WRONG, fenced

BLOCKS_ALL = fenced("def mask_illegal_nodes(visited):\n    return visited & False\n")
ALLOWS_ALL = fenced("def mask_illegal_nodes(visited):\n    return visited | True\n")


def test_rewards_rise_with_quality_in_any_order_and_label_once(monkeypatch):
    labelled, real = [], judge.label_tiny_draws
    monkeypatch.setattr(judge, "label_tiny_draws", lambda *a: labelled.append(a[1]) or real(*a))
    rewards._labels_of.cache_clear()
    replies = [PROSE, BLOCKS_ALL, ALLOWS_ALL, WRONG, RIGHT, ALWAYS_HOME]

    found = reward(replies, spec=["cvrp"] * 6, prompts=[], trainer_state=None)

    nothing, blocks, allows, wrong, right, strict = found
    assert 0 == nothing < blocks < allows < wrong < right == 1
    assert blocks < strict < right
    assert reward([ALWAYS_HOME, WRONG, WRONG], "CVRP") == [strict, wrong, wrong]
    assert len(labelled) == len(set(labelled)) == 2


def test_the_assistants_last_message_is_read():
    def said(role, content):
        return {"role": role, "content": content}

    parts = [{"type": "image"}, {"type": "text", "text": WRONG}]
    chats = [
        [said("assistant", WRONG)],
        [said("assistant", PROSE), said("user", RIGHT), said("assistant", parts)],
        said("assistant", WRONG),
        [said("user", RIGHT)],
        [said("assistant", None)],
        f"<think>{RIGHT}",
    ]
    wrong, *found = reward([WRONG, *chats], "cvrp")
    assert found == [wrong] * 3 + [0] * 3
    assert wrong > 0


def test_code_that_cannot_run_earns_nothing_and_does_nothing(tmp_path):
    target = tmp_path / "written"
    bodies = [f"open({str(target)!r}, 'w')", "return visited +", "return 1 / 0", "return 'yes'"]
    bodies += ["return " + "(" * 5000, "return " + "~" * 5000 + "visited", "return '\0\ud800'"]
    replies = [fenced(f"def mask_illegal_nodes(visited):\n    {body}\n") for body in bodies]
    replies += ["", "x" * 600_000]
    assert reward(replies, "cvrp") == [0] * len(replies)
    assert not target.exists()


def test_a_graded_mask_earns_more_with_fewer_dead_ends_but_never_1():
    def graded(verdict, rate):
        rates = {"right_moves": 0.99, "completeness": 1, "validity_rate": 1, "best_effort": True}
        return rewards.reward_for(Verdict(verdict=verdict, random_dead_end_rate=rate, **rates))

    rising = [
        graded("timeout", None),
        graded("invalid", None),
        graded("dead_end", 1),
        graded("dead_end", 0.9),
    ]
    rising += [graded("accepted", 0.8), graded("accepted", 0), 1]
    assert rising == sorted(set(rising))


@pytest.mark.parametrize(
    ("completions", "spec", "named"),
    [
        (RIGHT, "cvrp", "a list of replies"),
        ([3], "cvrp", "chat messages"),
        ([PROSE], ["cvrp", "tsp"], "2 specs for 1"),
        ([PROSE], None, "names or paths"),
        ([PROSE], [Path("nowhere.yaml")], "nowhere.yaml"),
    ],
)
def test_wrong_arguments_are_named(completions, spec, named):
    with pytest.raises(InputError, match=named):
        reward(completions, spec)


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("prompt", ["guided", "plain"])
def test_the_prompt_is_the_one_that_a_run_sends_first(serve, run, prompt):
    server = serve(PROSE)
    run(server.llm(), "--prompt", prompt, "--max-queries", 1)
    assert prompt_for("cvrp", prompt) == server.requests[0].prompt


def test_a_draft_in_thinking_that_the_template_opened_earns_nothing():
    cut_off, finished = f"Let me try.\n{RIGHT}\nBut wait", f"{WRONG}</think>{RIGHT}"
    parsed = {"role": "assistant", "reasoning_content": WRONG, "content": RIGHT}
    assert reward([cut_off, finished, parsed], "cvrp", thinking=True) == [0, 1, 1]
    with pytest.raises(InputError, match="thinking: give True or False"):
        reward([RIGHT], "cvrp", thinking=["Let me see."])


def test_each_reply_is_judged_at_its_seed():
    first, second, again = reward([WRONG] * 3, "cvrp", seed=[1, 2, 1])
    assert first == again == reward([WRONG], "cvrp", seed=1)[0] != second
    for seed, named in (([1, 2], "2 seeds for 1"), (None, "whole numbers"), ("7", "whole numbers")):
        with pytest.raises(InputError, match=named):
            reward([WRONG], "cvrp", seed=seed)
