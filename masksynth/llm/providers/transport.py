"""One request through an official SDK, with its failures put into words.

The SDKs of OpenAI and Anthropic have the same shape and exception names, so both are served here.
"""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any

import httpx2
from pydantic import ValidationError

from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import Endpoint, Failure

MAX_RESPONSE_BYTES = 20_000_000
_PASSING_STATUSES = {408, 409, 425, 429}
_OUT_OF_MONEY = re.compile(r"insufficient_quota|current quota|credit balance|billing_\w+", re.I)


@dataclass(frozen=True)
class Transport:
    sdk: ModuleType
    endpoint: Endpoint
    base_url: str
    url_mend: str  # what is likely wrong with this base URL, should it lead to no API
    timeout: float

    def post(self, request: Callable[[], AbstractContextManager[Any]]) -> dict[str, Any]:
        """The JSON object that answers `request`, a call to the SDK's `with_streaming_response`.

        That is no streamed completion. It leaves the body to be read here, within limits.
        """
        deadline = time.monotonic() + self.timeout
        try:
            with request() as response:
                return self._parsed(self._body(response, deadline))
        except self.sdk.APIStatusError as error:
            raise self._refusal(error.response) from None
        except (self.sdk.APITimeoutError, httpx2.TimeoutException, TimeoutError):
            problem = f"no reply within {self.timeout:g} s; --timeout allows longer"
        except (self.sdk.APIConnectionError, httpx2.RequestError) as error:
            problem = f"the connection failed ({error.__cause__ or error}); is the server running?"
        raise self.failure(problem, retry_after=0)

    def failure(
        self, problem: str, retry_after: float | None = None, status: int | None = None
    ) -> Failure:
        url = re.sub(r"(?<=//)[^/]*@|\?.*", "", self.base_url).rstrip("/")
        message = self.endpoint.without_key(f"{url}: {problem}")
        return Failure(message, retry_after=retry_after, status=status)

    def no_reply(self, body: Mapping[str, Any]) -> Failure:
        """Gateways answer 200 with an error inside, which often passes."""
        text = json.dumps(body)
        return self.failure(
            f"the answer holds no reply: {self._excerpt(text)}",
            retry_after=None if _OUT_OF_MONEY.search(text) else 0,
        )

    def _body(self, response: Any, deadline: float) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:  # the SDK's time-out restarts with every byte
                raise TimeoutError
            if len(body) > MAX_RESPONSE_BYTES:
                raise self.failure(f"the answer is over the limit of {MAX_RESPONSE_BYTES:,} bytes")
        return bytes(body)

    def _parsed(self, body: bytes) -> dict[str, Any]:
        text = self.endpoint.without_key(body.decode("utf-8-sig", errors="replace"))
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        if isinstance(parsed, dict):
            return parsed
        if not text.strip() or text.lstrip().startswith("{"):
            raise self.failure("the answer is empty or cut off", retry_after=0)
        kind = "an HTML page" if text.lstrip().startswith("<") else repr(self._excerpt(text))
        raise self.failure(f"the server answered with {kind}, not an API's JSON; {self.url_mend}")

    def _refusal(self, response: httpx2.Response) -> Failure:
        status, text = response.status_code, response.text
        said = f"HTTP {status}: {self._excerpt(text)}"
        if status == 402 or _OUT_OF_MONEY.search(text):
            return self.failure(f"the account's quota is exhausted ({said}); add credit")
        if status in _PASSING_STATUSES or (status >= 500 and status != 501):
            return self.failure(said, _retry_after(response.headers), status)
        if status in (401, 403):
            return self.failure(f"the key was refused ({said}); check {self.endpoint.key_variable}")
        if status == 404 and "model" in text.lower():
            return self.failure(f"unknown model {self.endpoint.model!r} ({said}); check its name")
        if status in (404, 405, 501):
            return self.failure(f"no API answers here ({said}); {self.url_mend}")
        return self.failure(f"the request was refused ({said})", status=status)

    def _excerpt(self, text: str) -> str:
        """The message of an error's JSON, else the start of its text."""
        message = re.search(r'"message":\s*"((?:[^"\\]|\\.)+)"', text[:10_000])
        words = self.endpoint.without_key(message[1] if message else text).split(maxsplit=100)
        return " ".join(words)[:400]


def dig(value: Any, *path: str | int) -> Any:
    """`value[path[0]][path[1]]...`, or None: compatible servers leave out or null any part."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def text_of(content: Any) -> str:
    """A string, or the text blocks of a list, as text that can be stored."""
    if isinstance(content, list):
        return "".join(text_of(dig(b, "text")) for b in content if dig(b, "type") == "text")
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def usage_of(**counts: Any) -> Usage | None:
    """None where the counts are missing or impossible: no prompt is 0 tokens long."""
    try:
        usage = Usage(**{name: count for name, count in counts.items() if count is not None})
    except ValidationError:
        return None
    return usage if usage.input_tokens else None


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds to wait, as the server asks in any of its three ways; else 0."""
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    try:
        return max(
            0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
        )
    except ValueError:
        return 0
