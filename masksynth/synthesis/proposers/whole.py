"""What the strategies that ask for whole functions share: reading a reply, and repair."""

from collections.abc import Sequence

from masksynth.masks import source
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.synthesis.proposers.base import Answer, Candidate, Engine
from masksynth.synthesis.proposers.repair import repair

_NO_CODE = {
    "length": ("cut_off", "the reply was cut off at its limit; --reply-tokens raises it"),
    "too_long": ("too_long", "the reply is over the size limit"),
    "refusal": ("refusal", "the model or its server refused to answer"),
}


def judge_answer(engine: Engine, answer: Answer, others: Sequence[Candidate]) -> list[Candidate]:
    """The candidate in `answer`, if it holds one, and then what repair made of it."""
    code = source.extract_code(answer.text, list(engine.spec.problem.arguments))
    if code is None or (answer.finish_reason in _NO_CODE and not source.parses(code)):
        engine.remark(answer, *_why_no_code(answer))
        return []
    candidate = engine.submit(
        code,
        found_by="llm",
        operator=answer.prompt.operator,
        idea=source.extract_idea(answer.text),
        parents=answer.prompt.parents,
        answer=answer,
    )
    if not engine.method.repair or candidate.query != answer.query:
        return [candidate]
    repaired = repair(engine, candidate, others)
    return [candidate, repaired] if repaired else [candidate]


def _why_no_code(answer: Answer) -> tuple[str, str]:
    if answer.finish_reason in _NO_CODE:
        return _NO_CODE[answer.finish_reason]
    if not answer.text.strip():
        return "empty", "the reply is empty"
    return "no_code", f"the reply does not define {FUNCTION_NAME}"
