"""One request through an official SDK, answered by a stream of events or by one JSON object.

The SDKs of OpenAI and Anthropic have the same shape and exception names, so both are served here.
"""

import itertools
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import httpx2

from masksynth.llm.providers.base import Endpoint
from masksynth.llm.providers.failures import Failures

MAX_RESPONSE_BYTES = 100_000_000  # a streamed reply takes up to 400 bytes a token
# Servers send keep-alives while a model thinks unseen, but also when it hangs.
KEEP_ALIVE_TIMEOUTS = 6
_KEEP_ALIVE = re.compile(rb'^(:.*|event: ?ping|data: ?\{"type": ?"ping"\})', re.M)
_STREAM_STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")
_NEVER_SENT = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.PoolTimeout,
    httpx2.ProxyError,
    httpx2.UnsupportedProtocol,
    httpx2.LocalProtocolError,
    httpx2.TooManyRedirects,
)
_HARMLESS_HEADERS = {"host", "accept", "content-type", "content-length", "anthropic-version"}
_HARMLESS_HEADERS |= {"x-stainless-raw-response"}  # the SDKs read it back from the request

DONE = "[DONE]"  # the last event of a stream of Chat Completions
# Makes the object that an unstreamed request would have got, or None if the stream broke off.
Join = Callable[[Iterator[Any]], dict[str, Any] | None]


@dataclass(frozen=True)
class Transport:
    """Reads the answers of one endpoint, within limits of size and of idle time."""

    sdk: ModuleType
    failures: Failures
    timeout: float

    def post(
        self, request: Callable[[], AbstractContextManager[Any]], join: Join
    ) -> dict[str, Any]:
        """The JSON object that answers `request`, a call to the SDK's `with_streaming_response`.

        That call leaves the body to be read here.
        """
        try:
            with request() as response:
                text = self._json_text(response.http_response, join)
        except self.sdk.APIStatusError as error:
            raise self.failures.refusal(error.response) from None
        except (self.sdk.APIConnectionError, httpx2.RequestError, TimeoutError) as error:
            cause = error.__cause__ if isinstance(error, self.sdk.APIError) else error
            was_sent = not isinstance(cause, _NEVER_SENT)
            if not was_sent:
                problem = f"the connection failed ({cause}); is the server running?"
            elif isinstance(cause, httpx2.TimeoutException | TimeoutError):
                problem = f"no reply came for {self.timeout:g} s; --timeout allows longer"
            else:
                problem = f"the connection broke off ({cause})"
            raise self.failures.of(problem, retry_after=0, billed=was_sent) from None
        text = self.failures.endpoint.without_key(text)
        if not isinstance(body := _loaded(text), dict):
            raise self.failures.not_json(text)
        return body

    def _json_text(self, response: httpx2.Response, join: Join) -> str:
        """The body, with a stream joined. Servers mislabel both kinds, so its start decides."""
        chunks, start = self._chunks(response), b""
        while len(start) < max(map(len, _STREAM_STARTS)) and (chunk := next(chunks, None)):
            start = (start + chunk).lstrip()
        if not start.startswith(_STREAM_STARTS):
            return b"".join([start, *chunks]).decode("utf-8-sig", errors="replace")
        stream = httpx2.Response(
            200,
            headers={"content-type": "text/event-stream"},
            content=itertools.chain([start], chunks, [b"\n\n"]),
            request=response.request,
        )
        joined = join(_events(httpx2.EventSource(stream, max_event_size=None)))
        return "" if joined is None else json.dumps(joined)

    def _chunks(self, response: httpx2.Response) -> Iterator[bytes]:
        """The body as it comes. The SDK's time-out ends a silence, and restarts with every byte."""
        size, progress = 0, time.monotonic()
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                problem = f"the answer is over the limit of {MAX_RESPONSE_BYTES:,} bytes"
                raise self.failures.of(problem, billed=True)
            if _KEEP_ALIVE.sub(b"", chunk).strip():
                progress = time.monotonic()
            elif time.monotonic() > progress + KEEP_ALIVE_TIMEOUTS * self.timeout:
                raise TimeoutError
            yield chunk


def http_client(sdk: ModuleType, endpoint: Endpoint) -> Any:
    """A client that takes no key or account header along when it is redirected to another host."""

    def strip(request: httpx2.Request) -> None:
        own = httpx2.URL(endpoint.base_url)
        if (request.url.host, request.url.port) != (own.host, own.port):
            for name in set(request.headers) - _HARMLESS_HEADERS:
                del request.headers[name]

    return sdk.DefaultHttpxClient(event_hooks={"request": [strip]})


def account_headers_omitted(sdk: ModuleType, variable: str, *names: str) -> dict[str, Any]:
    """Default headers that cancel `names`, and those that the SDK would read from `variable`."""
    lines = os.environ.get(variable, "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return dict.fromkeys([*names, *custom], sdk.Omit())


def merged(request: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """`request` with `extra` laid over it, also inside objects that both have."""
    whole = dict(request)
    for name, value in extra.items():
        is_nested = isinstance(value, dict) and isinstance(whole.get(name), dict)
        whole[name] = merged(whole[name], value) if is_nested else value
    return whole


def _events(source: httpx2.EventSource) -> Iterator[Any]:
    """The data of each event. A damaged one ends the stream, which then counts as broken off."""
    for event in source:
        if not (data := event.data.strip()):
            continue
        if (value := DONE if data == DONE else _loaded(data)) is None:
            return
        yield value


def _loaded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
