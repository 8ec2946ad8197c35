"""Anthropic's messages API."""

from typing import Any

import anthropic

from masksynth.errors import InputError
from masksynth.llm.providers.base import Completion, Endpoint
from masksynth.llm.providers.transport import Transport, dig, text_of, usage_of
from masksynth.llm.settings import Connection

_BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class Provider:
    key_variables = ("ANTHROPIC_API_KEY", _BEARER_VARIABLE)
    base_url_variable = "ANTHROPIC_BASE_URL"

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        if connection.reply_parameter not in (None, "max_tokens"):
            raise InputError(f"--reply-parameter: {connection.llm} takes only max_tokens")
        self._model = endpoint.model
        # The SDK has no such argument any more, but older models still take it.
        temperature = connection.temperature
        self._extra = None if temperature is None else {"temperature": temperature}
        is_bearer = endpoint.key_variable == _BEARER_VARIABLE
        self._client = anthropic.Anthropic(
            api_key=None if is_bearer else endpoint.sdk_key,
            auth_token=endpoint.sdk_key if is_bearer else None,
            base_url=endpoint.base_url or "https://api.anthropic.com",
            timeout=connection.timeout,
            max_retries=0,
        )
        url = str(self._client.base_url).rstrip("/")
        mend = "give the base URL of an Anthropic API, without /v1 or /v1/messages at its end"
        self._transport = Transport(anthropic, endpoint, url, mend, connection.timeout)

    def send(self, prompt: str, reply_tokens: int) -> Completion:
        body = self._transport.post(
            lambda: self._client.messages.with_streaming_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                max_tokens=reply_tokens,
                extra_body=self._extra,
            )
        )
        return self._completion(body)

    def close(self) -> None:
        self._client.close()

    def _completion(self, body: dict[str, Any]) -> Completion:
        counts = body.get("usage")
        inputs = [
            dig(counts, "input_tokens"),  # leaves out both cache counts
            dig(counts, "cache_read_input_tokens") or 0,
            dig(counts, "cache_creation_input_tokens") or 0,
        ]
        usage = usage_of(
            input_tokens=sum(inputs) if all(isinstance(n, int) for n in inputs) else None,
            output_tokens=dig(counts, "output_tokens"),
            cached_tokens=inputs[1],
            cache_write_tokens=inputs[2],
            reasoning_tokens=dig(counts, "output_tokens_details", "thinking_tokens"),
        )
        if body.get("content") is None and usage is None:
            raise self._transport.no_reply(body)
        reason = text_of(body.get("stop_reason")) or None
        return Completion(
            text=text_of(body.get("content")),
            finish_reason="length" if reason in _CUT_OFF else reason,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
        )
