"""Anthropic's Messages API."""

import re
from typing import Any

import anthropic

from masksynth.errors import InputError
from masksynth.llm.providers.base import (
    Completion,
    Endpoint,
    Question,
    RequestChanged,
    RequestFailure,
)
from masksynth.llm.providers.failures import Failures, refuses_a_parameter, refuses_streaming
from masksynth.llm.providers.fields import dig, stated_cost, text_of, usage_of
from masksynth.llm.providers.streams import join_message
from masksynth.llm.providers.transport import (
    Transport,
    account_headers_omitted,
    http_client,
    merged,
)
from masksynth.llm.settings import Connection

_BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")
# Older models take no effort, and think within a number of tokens instead.
_THINKING_TOKENS = {
    "minimal": 1024,
    "low": 4096,
    "medium": 8192,
    "high": 16_384,
    "xhigh": 24_000,
    "max": 48_000,
}
_TAKES_NO_EFFORT = re.compile(r"adaptive|the effort parameter|output_config\S*: extra", re.I)


class AnthropicProvider:
    """Asks through Messages."""

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        if connection.reply_parameter not in (None, "max_tokens"):
            raise InputError(f"--reply-parameter: {connection.llm} takes only max_tokens")
        self._model = endpoint.model
        self._connection = connection
        self._streams = self._takes_effort = True
        key, is_bearer = endpoint.sdk_key, endpoint.key_variable == _BEARER_VARIABLE
        key_only = account_headers_omitted(anthropic, "ANTHROPIC_CUSTOM_HEADERS") | (
            {"Authorization": f"Bearer {key}"} if is_bearer else {"X-Api-Key": key}
        )
        self._client = anthropic.Anthropic(
            api_key=None if is_bearer else key,
            auth_token=key if is_bearer else None,
            base_url=endpoint.url,
            default_query=endpoint.query,
            timeout=connection.timeout,
            max_retries=0,
            default_headers=key_only if endpoint.is_third_party else None,
            http_client=http_client(anthropic, endpoint),
        )
        self._create = self._client.messages.with_streaming_response.create
        mend = "give the base URL of an Anthropic API, without /v1 or /v1/messages at its end"
        self._failures = Failures(endpoint, mend)
        self._transport = Transport(anthropic, self._failures, connection.timeout)

    def send(self, question: Question) -> Completion:
        ours = self._thinking(question.reply_tokens)
        if self._streams:
            ours["stream"] = True
        # The SDK has no such argument any more, but older models still take it.
        if self._connection.temperature is not None:
            ours["temperature"] = self._connection.temperature
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [{"role": "user", "content": question.prompt}],
            "max_tokens": question.reply_tokens,
            "extra_body": merged(ours, self._connection.extra_body),
        }
        try:
            body = self._transport.post(lambda: self._create(**request), join_message)
        except RequestFailure as failure:
            takes_no_effort = failure.status == 400 and _TAKES_NO_EFFORT.search(str(failure))
            if "output_config" in ours and takes_no_effort:
                self._takes_effort = False
            elif "stream" in ours and self._may_be_the_stream(failure, request["extra_body"]):
                self._streams = False
            else:
                raise
            raise RequestChanged(str(failure)) from None
        return self._read_message(body)

    def close(self) -> None:
        self._client.close()

    def _thinking(self, reply_tokens: int) -> dict[str, Any]:
        """The parameters for `--effort`. Most models think only if that is switched on too."""
        effort = self._connection.effort
        if effort is None:
            return {}
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        if self._takes_effort:
            level = "low" if effort == "minimal" else effort
            return {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}}
        fewest = _THINKING_TOKENS["minimal"]
        if reply_tokens <= fewest:
            problem = f"{self._model} thinks only with a reply limit above {fewest:,} tokens"
            raise self._failures.of(problem, fault="prompt")
        tokens = max(fewest, min(_THINKING_TOKENS[effort], reply_tokens * 3 // 4))
        return {"thinking": {"type": "enabled", "budget_tokens": tokens}}

    @staticmethod
    def _may_be_the_stream(failure: RequestFailure, sent: dict[str, Any]) -> bool:
        names_another = any(name in failure.server_words for name in [*sent, "effort"])
        return refuses_streaming(failure) or (refuses_a_parameter(failure) and not names_another)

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
            raise self._failures.no_reply(body, "stop_reason is error", billed=True, usage=usage)
        if body.get("content") is None and usage is None:
            raise self._failures.no_reply(body, billed=bool(body.get("began")))
        return Completion(
            text=text_of(body.get("content")),
            finish_reason="length" if reason in _CUT_OFF else reason,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
            stated_cost=stated_cost(counts),
        )
