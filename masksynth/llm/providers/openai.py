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
from masksynth.llm.providers.failures import (
    NO_API_STATUSES,
    Failures,
    refuses_a_parameter,
    refuses_streaming,
)
from masksynth.llm.providers.fields import dig, stated_cost, text_of, usage_of
from masksynth.llm.providers.streams import join_chat, join_response
from masksynth.llm.providers.transport import (
    Join,
    Transport,
    account_headers_omitted,
    http_client,
    merged,
)
from masksynth.llm.settings import Connection

# Reasoning models take only the first name; older servers only the second; some take neither.
_REPLY_PARAMETERS = ("max_completion_tokens", "max_tokens")
_NOT_A_CHAT_MODEL = re.compile(r"\bresponses\b|chat.?completions? (endpoint|operation)", re.I)
# With these finish reasons the server broke off, and the model had no say in it.
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error", "server_error", "abort")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length", "incomplete")
_AZURE_OPERATION = re.compile(r"/(chat/completions|responses)$")


class OpenAiProvider:
    """Asks through Chat Completions, and through Responses once the server has asked for that."""

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._model = endpoint.model
        self._connection = connection
        self._refused_parameters: set[str] = set()
        self._streams = connection.extra_body.get("stream", True)
        self._has_broken_off = False
        self._url, headers = endpoint.url, _key_only(endpoint) if endpoint.is_third_party else {}
        self._needs_responses = False
        if "api-version" in endpoint.query:  # Azure, whose portal gives an operation's whole URL
            self._needs_responses = self._url.endswith("/responses")
            self._url = _AZURE_OPERATION.sub("", self._url)
            headers |= {"api-key": endpoint.sdk_key}
        self._client = openai.OpenAI(
            api_key=endpoint.sdk_key,
            base_url=self._url,
            default_query=endpoint.query,
            timeout=connection.timeout,
            max_retries=0,
            default_headers=headers,
            http_client=http_client(openai, endpoint),
        )
        # The SDK imports these at their first use, which would count in a reply's seconds.
        self._chat = self._client.chat.completions.with_streaming_response.create
        self._respond = self._client.responses.with_streaming_response.create
        self._failures = Failures(endpoint, _url_mend(self._url))
        self._transport = Transport(openai, self._failures, connection.timeout)

    def send(self, question: Question) -> Completion:
        send = self._send_to_responses if self._needs_responses else self._send_to_chat
        return send(question)

    def close(self) -> None:
        self._client.close()

    def _send_to_chat(self, question: Question) -> Completion:
        options: dict[str, Any] = {}
        if (parameter := self._reply_parameter(question)) != "none":
            options[parameter] = question.reply_tokens
        if self._connection.effort:
            options["reasoning_effort"] = self._connection.effort
        # Some local servers count only an unstreamed reply's tokens. A slow reply matters more.
        if self._streams and (self._has_broken_off or not question.stream_lacks_usage):
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        messages = [{"role": "user", "content": question.prompt}]
        try:
            body = self._post(self._chat, {"messages": messages}, options, join_chat)
        except RequestFailure as failure:
            self._has_broken_off |= failure.billed
            if self._points_to_responses(failure):
                self._needs_responses = True
                raise RequestChanged(
                    f"{self._model} is not served by Chat Completions ({failure.server_words}), "
                    "so the Responses API is asked"
                ) from None
            raise self._after_dropping(options, failure) from None
        return self._read_chat(body)

    def _send_to_responses(self, question: Question) -> Completion:
        # Unlike Chat Completions, this API keeps prompts and replies unless it is told not to.
        options: dict[str, Any] = {"store": False}
        if self._connection.reply_parameter != "none":
            options["max_output_tokens"] = question.reply_tokens
        if self._connection.effort:
            options["reasoning"] = {"effort": self._connection.effort}
        if self._streams:
            options["stream"] = True
        try:
            body = self._post(self._respond, {"input": question.prompt}, options, join_response)
        except RequestFailure as failure:
            raise self._after_dropping(options, failure) from None
        return self._read_response(body)

    def _post(
        self, create: Any, prompt: dict[str, Any], options: dict[str, Any], join: Join
    ) -> dict[str, Any]:
        if self._connection.temperature is not None:
            options = options | {"temperature": self._connection.temperature}
        body = merged(options, self._connection.extra_body)
        return self._transport.post(
            lambda: create(model=self._model, **prompt, extra_body=body), join
        )

    def _reply_parameter(self, question: Question) -> str:
        """The user's choice, else the likeliest name that the server has not refused."""
        names = _REPLY_PARAMETERS[::-1] if question.limit_was_ignored else _REPLY_PARAMETERS
        untried = (name for name in names if name not in self._refused_parameters)
        return self._connection.reply_parameter or next(untried, "none")

    def _after_dropping(self, sent: dict[str, Any], failure: RequestFailure) -> RequestFailure:
        """Leave out from now on what the server seems not to know, unless the user chose it."""
        words, connection = failure.server_words, self._connection
        ours = [n for n in _REPLY_PARAMETERS if n in sent and not connection.reply_parameter]
        dropped = ["stream"] if "stream" in sent and refuses_streaming(failure) else []
        if refuses_a_parameter(failure):
            dropped += [name for name in ours if name in words]
            users = "temperature", "effort", "reasoning", *connection.extra_body
            if not dropped and not any(name in words for name in users):
                dropped = ["stream"] if "stream" in sent else ours
        # Without stream_options a stream may hold no usage, so the two are dropped together.
        self._streams = self._streams and "stream" not in dropped
        self._refused_parameters.update(dropped)
        return RequestChanged(str(failure)) if dropped else failure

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
            why = f"finish_reason is {reason}"
            raise self._failures.no_reply(body, why, billed=True, usage=usage)
        # With usage and no error it was paid for, so it is a reply, if an empty one.
        if message is None and (usage is None or body.get("error")):
            raise self._failures.no_reply(body, billed=bool(body.get("began")), usage=usage)
        refusal = text_of(dig(message, "refusal"))
        reason = "length" if reason.lower() in _CUT_OFF else reason
        return Completion(
            text=text_of(dig(message, "content")) or refusal,
            finish_reason="refusal" if refusal or reason == "content_filter" else reason or None,
            usage=usage,
            served_model=text_of(body.get("model")) or None,
            stated_cost=stated_cost(body.get("usage")),
            reasoning=text_of(dig(message, "reasoning_content") or dig(message, "reasoning")),
        )

    def _read_response(self, body: dict[str, Any]) -> Completion:
        status, output = body.get("status"), body.get("output")
        usage = _usage(body.get("usage"), "input_tokens", "output_tokens")
        spent: dict[str, Any] = {"billed": bool(body.get("began")), "usage": usage}
        if status not in (None, "completed", "incomplete"):
            raise self._failures.no_reply(body, f"its status is {status}", **spent)
        if not isinstance(output, list):
            raise self._failures.no_reply(body, **spent)
        contents = [dig(item, "content") for item in output if dig(item, "type") == "message"]
        parts = [part for content in contents if isinstance(content, list) for part in content]
        refusal = "".join(text_of(dig(part, "refusal")) for part in parts)
        reason, cause = "stop", dig(body, "incomplete_details", "reason")
        if cause or status == "incomplete":
            reason = "refusal" if cause == "content_filter" else "length"
        return Completion(
            text="".join(text_of(dig(part, "text")) for part in parts) or refusal,
            finish_reason="refusal" if refusal else reason,
            usage=usage,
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
