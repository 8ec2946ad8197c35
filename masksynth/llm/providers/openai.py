"""OpenAI's Chat Completions and Responses APIs, and every server that speaks them."""

import re
from typing import Any

import openai

from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import (
    Completion,
    Endpoint,
    Question,
    RequestChanged,
    RequestFailure,
)
from masksynth.llm.providers.transport import (
    NO_API_STATUSES,
    Transport,
    account_headers_omitted,
    dig,
    stated_cost,
    text_of,
    usage_of,
)
from masksynth.llm.settings import Connection

# Reasoning models take only the first name; older servers only the second; some take neither.
_REPLY_PARAMETERS = ("max_completion_tokens", "max_tokens")
_UNKNOWN_PARAMETER = re.compile(
    r"unknown|unrecogni[sz]ed|unsupported|unexpected|extra|not (supported|permitted|allowed)", re.I
)
_NOT_A_CHAT_MODEL = re.compile(r"\bresponses\b|chat.?completions? (endpoint|operation)", re.I)
# With these finish reasons the server broke off, and the model had no say in it.
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error", "server_error", "abort")
_INCOMPLETE = {"max_output_tokens": "length", "content_filter": "refusal"}


class OpenAiProvider:
    """Asks through Chat Completions, and through Responses once the server has asked for that."""

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._model = endpoint.model
        self._connection = connection
        self._refused_parameters: set[str] = set()
        self._needs_responses = False
        self._client = openai.OpenAI(
            api_key=endpoint.sdk_key,
            base_url=endpoint.base_url,
            timeout=connection.timeout,
            max_retries=0,
            default_headers=_key_only(endpoint) if endpoint.is_third_party else None,
        )
        self._url = endpoint.base_url.rstrip("/")
        self._transport = Transport(openai, endpoint, _url_mend(self._url), connection.timeout)

    def send(self, question: Question) -> Completion:
        if self._needs_responses:
            return self._send_to_responses(question)
        parameter = self._reply_parameter(question)
        request = self._request(parameter, question)
        request["messages"] = [{"role": "user", "content": question.prompt}]
        create = self._client.chat.completions.with_streaming_response.create
        try:
            return self._read_chat(self._transport.post(lambda: create(**request)))
        except RequestFailure as failure:
            if self._points_to_responses(failure):
                self._needs_responses = True
                raise RequestChanged(
                    f"{self._model} is not served by Chat Completions ({failure.server_words}), "
                    "so the Responses API is asked"
                ) from None
            if not self._refuses(parameter, failure):
                raise
            self._refused_parameters.add(parameter)
            raise RequestChanged(str(failure)) from None

    def close(self) -> None:
        self._client.close()

    def _request(self, reply_parameter: str, question: Question) -> dict[str, Any]:
        request: dict[str, Any] = {"model": self._model}
        if reply_parameter != "none":
            request[reply_parameter] = question.reply_tokens
        if self._connection.temperature is not None:
            request["temperature"] = self._connection.temperature
        return request

    def _reply_parameter(self, question: Question) -> str:
        """The user's choice, else the likeliest name that the server has not refused."""
        names = _REPLY_PARAMETERS[::-1] if question.limit_was_ignored else _REPLY_PARAMETERS
        untried = (name for name in names if name not in self._refused_parameters)
        return self._connection.reply_parameter or next(untried, "none")

    def _refuses(self, parameter: str, failure: RequestFailure) -> bool:
        """Whether the server seems not to know a parameter that the user did not choose."""
        return (
            self._connection.reply_parameter is None
            and parameter in _REPLY_PARAMETERS
            and failure.status in (400, 422)
            and _UNKNOWN_PARAMETER.search(failure.server_words) is not None
            and not re.search("temperature|unknown model", failure.server_words, re.I)
        )

    def _points_to_responses(self, failure: RequestFailure) -> bool:
        """Whether the server says so, or has no Chat Completions at an address that looks right."""
        words = failure.server_words
        if failure.status in (400, 422, *NO_API_STATUSES) and _NOT_A_CHAT_MODEL.search(words):
            return True
        no_such_route = failure.status in NO_API_STATUSES and "model" not in words.lower()
        return no_such_route and self._url.endswith("/v1")

    def _read_chat(self, body: dict[str, Any]) -> Completion:
        usage = _usage(body.get("usage"), "prompt_tokens", "completion_tokens")
        choice = dig(body, "choices", 0)
        message, reason = dig(choice, "message"), text_of(dig(choice, "finish_reason"))
        if reason.lower() in _BROKEN_OFF:
            raise self._transport.no_reply(body, f"finish_reason is {reason}")
        # With usage and no error it was paid for, so it is a reply, if an empty one.
        if message is None and (usage is None or body.get("error")):
            raise self._transport.no_reply(body)
        refusal = text_of(dig(message, "refusal"))
        return Completion(
            text=text_of(dig(message, "content")) or refusal,
            finish_reason="refusal" if refusal or reason == "content_filter" else reason or None,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
            stated_cost=stated_cost(body.get("usage")),
        )

    def _send_to_responses(self, question: Question) -> Completion:
        unlimited = self._connection.reply_parameter == "none"
        request = self._request("none" if unlimited else "max_output_tokens", question)
        # Unlike Chat Completions, this API keeps prompts and replies unless it is told not to.
        request |= {"input": question.prompt, "store": False}
        create = self._client.responses.with_streaming_response.create
        return self._read_response(self._transport.post(lambda: create(**request)))

    def _read_response(self, body: dict[str, Any]) -> Completion:
        status, output = body.get("status"), body.get("output")
        if status not in (None, "completed", "incomplete"):
            raise self._transport.no_reply(body, f"its status is {status}")
        if not isinstance(output, list):
            raise self._transport.no_reply(body)
        contents = [dig(item, "content") for item in output if dig(item, "type") == "message"]
        parts = [part for content in contents if isinstance(content, list) for part in content]
        refusal = "".join(text_of(dig(part, "refusal")) for part in parts)
        reason = _INCOMPLETE.get(text_of(dig(body, "incomplete_details", "reason")), "stop")
        return Completion(
            text="".join(text_of(dig(part, "text")) for part in parts) or refusal,
            finish_reason="refusal" if refusal else reason,
            usage=_usage(body.get("usage"), "input_tokens", "output_tokens"),
            served_model=text_of(body.get("model")) or None,
            stated_cost=stated_cost(body.get("usage")),
        )


def _usage(counts: Any, input_name: str, output_name: str) -> Usage | None:
    """The tokens of a reply. The two APIs differ only in what they call input and output."""
    prompt, output, total = (
        dig(counts, name) for name in (input_name, output_name, "total_tokens")
    )
    reasoning = dig(counts, f"{output_name}_details", "reasoning_tokens")
    if isinstance(prompt, int) and isinstance(total, int) and isinstance(output, int | None):
        # Gemini counts thinking in the total alone, and bills it as output.
        unlisted = total - prompt - (output or 0)
        if unlisted > 0:
            reasoning = reasoning or (None if output is None else unlisted)
            output = total - prompt
    cached = dig(counts, f"{input_name}_details", "cached_tokens")
    return usage_of(
        input_tokens=prompt,
        output_tokens=output,
        cached_tokens=dig(counts, "prompt_cache_hit_tokens") if cached is None else cached,
        cache_write_tokens=dig(counts, f"{input_name}_details", "cache_write_tokens"),
        reasoning_tokens=reasoning,
    )


def _key_only(endpoint: Endpoint) -> dict[str, Any]:
    account = "OpenAI-Organization", "OpenAI-Project"
    omitted = account_headers_omitted(openai, "OPENAI_CUSTOM_HEADERS", *account)
    return omitted | {"Authorization": f"Bearer {endpoint.sdk_key}"}


def _url_mend(url: str) -> str:
    if url.endswith("/chat/completions"):
        return "leave /chat/completions out of the base URL, which usually ends in /v1"
    if not url.endswith("/v1"):
        return "the base URL usually ends in /v1; try adding it"
    return "check that the base URL is that of an OpenAI-compatible API, usually ending in /v1"
