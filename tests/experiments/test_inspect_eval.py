"""The Inspect AI task and scorer, with Inspect's mock model."""

import socket

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.solver import generate  # noqa: E402

from masksynth import InputError, prompt_for  # noqa: E402
from masksynth.experiments import rewards  # noqa: E402
from masksynth.experiments.suite import SUITE_VERSION  # noqa: E402
from masksynth.inspect_eval import ask_for_mask, gap_closed, mask_judge, suite  # noqa: E402
from masksynth.masks.judge import Verdict  # noqa: E402
from tests.experiments.guide_replies import NEAREST  # noqa: E402
from tests.support.replies import PROSE, RIGHT, WRONG  # noqa: E402


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs a task on scripted replies, and fails if anything looks up a host or connects to one."""
    reached = []

    def refuse(*arguments):
        reached.append(arguments)
        raise OSError("no network in tests")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))

    def call(task, reply_to):
        def answer(messages, *_):
            output = ModelOutput.from_content("mockllm", reply_to(messages[-1].text))
            output.usage = ModelUsage()  # else the mock would download a tokenizer to count with
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        (log,) = inspect_ai.eval(
            task, model=model, display="none", ctl_server=False, log_dir=str(tmp_path)
        )
        assert (log.status, reached) == ("success", []), log.error
        return log

    return call


def test_the_scorer_judges_samples_that_name_a_spec(evaluate):
    replies = {"a": RIGHT, "b": WRONG, "c": PROSE}
    samples = [
        Sample(prompt_for("cvrp") + key, id=key, metadata={"spec": "cvrp"}) for key in replies
    ]
    log = evaluate(inspect_ai.Task(samples, scorer=mask_judge()), lambda text: replies[text[-1]])
    right, wrong, prose = (sample.scores["mask_judge"] for sample in log.samples)
    assert [score.value for score in (right, wrong, prose)] == ["C", "I", "I"]
    assert 0 == prose.metadata["reward"] < wrong.metadata["reward"] < right.metadata["reward"] == 1
    assert "capacity" in wrong.explanation
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(1 / 3)


def test_the_suite_is_a_task_with_metrics_by_level(evaluate):
    log = evaluate(suite(suite_seed=4, level=["1", "3"], tasks=2), lambda text: PROSE)
    assert (log.eval.task_version, log.eval.metadata["suite_seed"]) == (SUITE_VERSION, 4)
    assert sorted(sample.metadata["level"] for sample in log.samples) == [1, 1, 3, 3]
    assert {sample.scores["mask_judge"].metadata["verdict"] for sample in log.samples} == {
        "no_code"
    }
    assert {"accuracy", "stderr", "level_1", "level_3"} == log.results.scores[0].metrics.keys()
    with pytest.raises(InputError, match="no level 9"):
        suite(level=9)


def test_the_open_level_scores_the_share_of_rollouts_that_finish(evaluate, monkeypatch):
    sound = Verdict(verdict="accepted", best_effort=True, random_dead_end_rate=0.75)
    monkeypatch.setattr(rewards, "judge_afresh", lambda code, spec: sound)
    log = evaluate(suite(level=5, tasks=2), lambda text: RIGHT if "window" in text else PROSE)
    assert sorted(sample.scores["mask_judge"].value for sample in log.samples) == [0, 0.25]
    assert log.results.scores[0].metrics["level_5"].value == 0.125


@pytest.mark.usefixtures("tiny_guides")
def test_a_guide_is_scored_under_searchs_mask_or_else_the_models(evaluate):
    def reply_to(text):
        return NEAREST if "guide_nodes" in text else RIGHT

    names = "acvrp", "cvrp", "cvrptw"  # RIGHT is the mask of the first two
    samples = [Sample(prompt_for(n, task="guide"), id=n, metadata={"spec": n}) for n in names]
    task = inspect_ai.Task(samples, solver=[ask_for_mask(), generate()], scorer=gap_closed())
    log = evaluate(task, reply_to)
    asked, searched, wrong = (sample.scores["gap_closed"] for sample in log.samples)
    assert asked.value == asked.metadata["closed"] > 0 < searched.value
    assert (wrong.value, wrong.metadata["verdict"]) == (0, "no_mask")
    assert ["mask" in sample.metadata for sample in log.samples] == [True, False, True]

    log = evaluate(suite(task="guide", tasks=1), lambda text: PROSE)
    assert {"mean", "stderr", "level_1", "level_2", "level_3"} == log.results.scores[
        0
    ].metrics.keys()
