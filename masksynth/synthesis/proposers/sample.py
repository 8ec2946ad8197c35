"""Independent tries at one prompt: the baseline that evolution has to beat."""

from masksynth.synthesis.proposers.base import Engine, Prompt
from masksynth.synthesis.proposers.whole import judge_answer


def propose(engine: Engine) -> None:
    prompt = Prompt(engine.prompts.render("i1"), "i1")
    while True:
        for answer in engine.ask_all([prompt] * engine.method.concurrency):
            judge_answer(engine, answer, others=())
