"""Each API's stream of events, joined into the object that an unstreamed request gets.

Each function returns None for a stream that ended before its reply did. An error inside a stream
comes back as `error`, with `began` if the model had started to write.
"""

from collections.abc import Iterator
from typing import Any

from masksynth.llm.providers.fields import dig, text_of
from masksynth.llm.providers.transport import DONE


def join_chat(events: Iterator[Any]) -> dict[str, Any] | None:
    """OpenAI's Chat Completions. The usage comes last, after the reason for finishing."""
    parts: dict[str, list[str]] = {"content": [], "refusal": [], "reasoning_content": []}
    body: dict[str, Any] = {}
    reason, is_done = None, False
    for event in events:
        if is_done := event == DONE:
            break
        choice = dig(event, "choices", 0)
        delta = dig(choice, "delta") or dig(choice, "message")
        for name, texts in parts.items():
            texts.append(text_of(dig(delta, name)))
        parts["reasoning_content"].append(text_of(dig(delta, "reasoning")))
        reason = dig(choice, "finish_reason") or reason
        usage = dig(event, "usage") or dig(choice, "usage") or dig(event, "x_groq", "usage")
        body["usage"] = usage or body.get("usage")
        body["model"] = dig(event, "model") or body.get("model")
        if error := dig(event, "error") or dig(choice, "error"):
            return body | {"error": error, "began": any(map(any, parts.values()))}
    if not (reason or is_done):
        return None
    message = {name: "".join(texts) for name, texts in parts.items()}
    if not (reason or any(message.values())):
        return body
    return body | {"choices": [{"message": message, "finish_reason": reason}]}


def join_response(events: Iterator[Any]) -> dict[str, Any] | None:
    """OpenAI's Responses API, whose last event holds the whole response."""
    began = False
    for event in events:
        kind, response = text_of(dig(event, "type")), dig(event, "response")
        began = began or kind.startswith("response.output")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            return response | {"began": began} if isinstance(response, dict) else None
        if kind == "error" or dig(event, "error"):
            return {"error": dig(event, "error") or event, "began": began}
    return None


def join_message(events: Iterator[Any]) -> dict[str, Any] | None:
    """Anthropic's Messages API."""
    message: dict[str, Any] = {"usage": {}}
    texts: list[str] = []
    for event in events:
        counts = dig(event, "usage") or dig(event, "message", "usage")
        if isinstance(counts, dict):  # later counts are running totals
            message["usage"] |= {name: n for name, n in counts.items() if n is not None}
        match dig(event, "type"):
            case "message_start":
                message["model"] = dig(event, "message", "model")
            case "content_block_start":
                texts.append(text_of(dig(event, "content_block", "text")))
            case "content_block_delta":
                texts.append(text_of(dig(event, "delta", "text")))
            case "message_delta":
                message["stop_reason"] = dig(event, "delta", "stop_reason")
            case "message_stop":
                return message | {"content": "".join(texts)}
            case "error":
                return {"error": dig(event, "error"), "began": bool(texts)}
    return None
