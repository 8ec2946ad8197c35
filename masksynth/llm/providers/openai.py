"""OpenAI's chat completions, and every server that speaks them."""

import re
from typing import Any

import openai

from masksynth.llm.providers.base import Completion, Endpoint, Failure, RequestChanged
from masksynth.llm.providers.transport import Transport, dig, text_of, usage_of
from masksynth.llm.settings import Connection

# Reasoning models take only the first name; older servers only the second; some take neither.
_NEXT_REPLY_PARAMETER = {"max_completion_tokens": "max_tokens", "max_tokens": "none"}
_UNKNOWN_PARAMETER = re.compile(
    r"unknown|unrecogni[sz]ed|unsupported|unexpected|extra|not (supported|permitted|allowed)", re.I
)


class Provider:
    key_variables = ("OPENAI_API_KEY",)
    base_url_variable = "OPENAI_BASE_URL"

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._model = endpoint.model
        self._connection = connection
        self._reply_parameter: str = connection.reply_parameter or "max_completion_tokens"
        self._client = openai.OpenAI(
            api_key=endpoint.sdk_key,
            base_url=endpoint.base_url or "https://api.openai.com/v1",
            timeout=connection.timeout,
            max_retries=0,
        )
        url = str(self._client.base_url).rstrip("/")
        self._transport = Transport(openai, endpoint, url, _url_mend(url), connection.timeout)

    def send(self, prompt: str, reply_tokens: int) -> Completion:
        parameter = self._reply_parameter
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [{"role": "user", "content": prompt}],
        }
        if parameter != "none":
            request[parameter] = reply_tokens
        if self._connection.temperature is not None:
            request["temperature"] = self._connection.temperature
        create = self._client.chat.completions.with_streaming_response.create
        try:
            return self._completion(self._transport.post(lambda: create(**request)))
        except Failure as failure:
            if not self._refuses(parameter, failure):
                raise
            self._reply_parameter = _NEXT_REPLY_PARAMETER[parameter]
            raise RequestChanged(str(failure)) from None

    def close(self) -> None:
        self._client.close()

    def _refuses(self, parameter: str, failure: Failure) -> bool:
        """Whether the server seems not to know a parameter that the user did not choose."""
        return (
            self._connection.reply_parameter is None
            and parameter in _NEXT_REPLY_PARAMETER
            and failure.status in (400, 422)
            and _UNKNOWN_PARAMETER.search(str(failure)) is not None
            and not re.search("temperature|unknown model", str(failure), re.I)
        )

    def _completion(self, body: dict[str, Any]) -> Completion:
        counts, message = body.get("usage"), dig(body, "choices", 0, "message")
        usage = usage_of(
            input_tokens=dig(counts, "prompt_tokens"),
            output_tokens=dig(counts, "completion_tokens"),
            cached_tokens=dig(counts, "prompt_tokens_details", "cached_tokens"),
            cache_write_tokens=dig(counts, "prompt_tokens_details", "cache_write_tokens"),
            reasoning_tokens=dig(counts, "completion_tokens_details", "reasoning_tokens"),
        )
        if message is None and usage is None:  # with usage it was paid for, so it is a reply
            raise self._transport.no_reply(body)
        refusal = text_of(dig(message, "refusal"))
        reason = text_of(dig(body, "choices", 0, "finish_reason")) or None
        return Completion(
            text=text_of(dig(message, "content")) or refusal,
            finish_reason="refusal" if refusal or reason == "content_filter" else reason,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
        )


def _url_mend(url: str) -> str:
    if url.endswith("/chat/completions"):
        return "leave /chat/completions out of the base URL, which usually ends in /v1"
    if not url.endswith("/v1"):
        return "the base URL usually ends in /v1; try adding it"
    return "check that the base URL is that of an OpenAI-compatible API, usually ending in /v1"
