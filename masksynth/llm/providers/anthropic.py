"""Anthropic's Messages API."""

import json
from typing import Any

import anthropic

from masksynth.errors import InputError
from masksynth.llm.providers.base import Completion, Endpoint, Question
from masksynth.llm.providers.transport import (
    Transport,
    account_headers_omitted,
    dig,
    stated_cost,
    text_of,
    usage_of,
)
from masksynth.llm.settings import Connection

# The SDK's own bound: a longer reply may take over ten minutes, and idle connections get dropped.
LONGEST_UNSTREAMED_REPLY = 21_333
_BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class AnthropicProvider:
    """Asks through Messages, as a stream only where the reply may be very long."""

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        if connection.reply_parameter not in (None, "max_tokens"):
            raise InputError(f"--reply-parameter: {connection.llm} takes only max_tokens")
        self._model = endpoint.model
        # The SDK has no such argument any more, but older models still take it.
        temperature = connection.temperature
        self._extra = None if temperature is None else {"temperature": temperature}
        key, is_bearer = endpoint.sdk_key, endpoint.key_variable == _BEARER_VARIABLE
        key_only = account_headers_omitted(anthropic, "ANTHROPIC_CUSTOM_HEADERS") | (
            {"Authorization": f"Bearer {key}"} if is_bearer else {"X-Api-Key": key}
        )
        self._client = anthropic.Anthropic(
            api_key=None if is_bearer else key,
            auth_token=key if is_bearer else None,
            base_url=endpoint.base_url,
            timeout=connection.timeout,
            max_retries=0,
            default_headers=key_only if endpoint.is_third_party else None,
        )
        mend = "give the base URL of an Anthropic API, without /v1 or /v1/messages at its end"
        self._transport = Transport(anthropic, endpoint, mend, connection.timeout)

    def send(self, question: Question) -> Completion:
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [{"role": "user", "content": question.prompt}],
            "max_tokens": question.reply_tokens,
            "extra_body": self._extra,
        }
        if question.reply_tokens > LONGEST_UNSTREAMED_REPLY:
            request["stream"] = True
        create = self._client.messages.with_streaming_response.create
        return self._read_message(self._transport.post(lambda: create(**request), _joined_stream))

    def close(self) -> None:
        self._client.close()

    def _read_message(self, body: dict[str, Any]) -> Completion:
        counts = body.get("usage")
        cached = dig(counts, "cache_read_input_tokens")
        written = dig(counts, "cache_creation_input_tokens")
        inputs = [dig(counts, "input_tokens"), cached or 0, written or 0]  # they do not overlap
        usage = usage_of(
            input_tokens=sum(inputs) if all(isinstance(n, int) for n in inputs) else None,
            output_tokens=dig(counts, "output_tokens"),
            cached_tokens=cached,
            cache_write_tokens=written,
            reasoning_tokens=dig(counts, "output_tokens_details", "thinking_tokens"),
        )
        reason = text_of(body.get("stop_reason")) or None
        if reason == "error":
            raise self._transport.no_reply(body, "stop_reason is error")
        if body.get("content") is None and usage is None:
            raise self._transport.no_reply(body)
        return Completion(
            text=text_of(body.get("content")),
            finish_reason="length" if reason in _CUT_OFF else reason,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
            stated_cost=stated_cost(counts),
        )


def _joined_stream(body: str) -> str:
    """A stream of events as the JSON of one message, or "" if it broke off. Other text stays."""
    if not body.lstrip().startswith(("event:", "data:", ":")):
        return body
    message: dict[str, Any] = {"content": "", "usage": {}}
    for line in body.split("\n"):
        if not line.startswith("data:"):
            continue
        try:
            event = json.loads(line.removeprefix("data:"))
        except (ValueError, RecursionError):
            return ""
        counts = dig(event, "usage") or dig(event, "message", "usage")
        if isinstance(counts, dict):  # later counts are running totals
            message["usage"] |= {name: n for name, n in counts.items() if n is not None}
        match dig(event, "type"):
            case "message_start":
                message["model"] = dig(event, "message", "model")
            case "content_block_start":
                message["content"] += text_of(dig(event, "content_block", "text"))
            case "content_block_delta":
                message["content"] += text_of(dig(event, "delta", "text"))
            case "message_delta":
                message["stop_reason"] = dig(event, "delta", "stop_reason")
            case "message_stop":
                return json.dumps(message)
            case "error":
                return json.dumps(event)
    return ""
