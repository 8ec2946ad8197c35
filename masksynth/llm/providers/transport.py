"""One request through an official SDK, with its failures put into words.

The SDKs of OpenAI and Anthropic have the same shape and exception names, so both are served here.
"""

import json
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any

import httpx2
from pydantic import ValidationError

from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import Endpoint, RequestFailure, storable

MAX_RESPONSE_BYTES = 50_000_000  # a streamed reply takes some 150 bytes a token
_DEAREST_REPLY = 1e6  # dollars; a larger figure is no cost
NO_API_STATUSES = {404, 405, 501}
_PASSING_STATUSES = {408, 409, 425, 429}
_OUT_OF_MONEY = re.compile(r"insufficient_quota|credit balance|billing_\w+", re.I)
_DELAY_IN_BODY = re.compile(
    r'(?:"retryDelay":\s*"|(?:retry|try again) in )(\d+(?:\.\d+)?) ?(ms|s)', re.I
)


@dataclass(frozen=True)
class Transport:
    """Sends requests to one endpoint, and reads the answers within limits of size and time."""

    sdk: ModuleType
    endpoint: Endpoint
    url_mend: str  # what is likely wrong with this base URL, should it lead to no API
    timeout: float

    def post(
        self,
        request: Callable[[], AbstractContextManager[Any]],
        as_json: Callable[[str], str] = str,
    ) -> dict[str, Any]:
        """The JSON object that answers `request`, a call to the SDK's `with_streaming_response`.

        That call leaves the body to be read here. `as_json` turns a stream of events into JSON.
        """
        deadline = time.monotonic() + self.timeout
        try:
            with request() as response:
                text = self._body(response, deadline).decode("utf-8-sig", errors="replace")
                return self._parsed(as_json(text))
        except self.sdk.APIStatusError as error:
            raise self._refusal(error.response) from None
        except (self.sdk.APITimeoutError, httpx2.TimeoutException, TimeoutError):
            problem = f"no reply within {self.timeout:g} s; --timeout allows longer"
        except (self.sdk.APIConnectionError, httpx2.RequestError) as error:
            problem = f"the connection failed ({error.__cause__ or error}); is the server running?"
        raise self.failure(problem, retry_after=0)

    def failure(self, problem: str, **details: Any) -> RequestFailure:
        """`problem` as a failure at this address. `details` are those of `RequestFailure`."""
        url = re.sub(r"(?<=//)[^/]*@|\?.*", "", self.endpoint.base_url).rstrip("/")
        return RequestFailure(self.endpoint.without_key(f"{url}: {problem}"), **details)

    def no_reply(self, body: Mapping[str, Any], why: str | None = None) -> RequestFailure:
        """The failure for a 200 with an error inside, as gateways send. It often passes."""
        text = json.dumps(body)
        errors = json.dumps([body.get("error"), dig(body, "choices", 0, "error")])
        said = self._excerpt(errors if '"message"' in errors else why or text)
        # A half-written reply is the model's text, and says nothing about the account.
        about_account = errors if why else text
        delay = _asked_delay({}, about_account)
        return self.failure(
            f"the answer holds no reply: {said}",
            retry_after=None if _is_out_of_quota(about_account, delay) else delay or 0,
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

    def _parsed(self, body: str) -> dict[str, Any]:
        text = self.endpoint.without_key(body)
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

    def _refusal(self, response: httpx2.Response) -> RequestFailure:
        status, text = response.status_code, response.text
        words = self._excerpt(text)
        said = f"HTTP {status}: {words}"
        delay = _asked_delay(response.headers, text)
        if status == 402 or _is_out_of_quota(text, delay):
            return self.failure(f"the account's quota is exhausted ({said}); add credit")
        if status in _PASSING_STATUSES or (status >= 500 and status != 501):
            return self.failure(said, retry_after=delay or 0, status=status)
        if status in (401, 403) and self.endpoint.key_variable is None:
            problem = f"the server wants a key ({said}); name its variable with --key-variable"
        elif status in (401, 403):
            problem = f"the key was refused ({said}); check {self.endpoint.key_variable}"
        elif status == 404 and "model" in text.lower():
            problem = f"unknown model {self.endpoint.model!r} ({said}); check its name"
        elif status in NO_API_STATUSES:
            problem = f"no API answers here ({said}); {self.url_mend}"
        else:
            problem = f"the request was refused ({said})"
        return self.failure(problem, status=status, server_words=words)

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
    return storable(content) if isinstance(content, str) else ""


def usage_of(**counts: Any) -> Usage | None:
    """The counts as a `Usage`, or None if they are missing or impossible, as a prompt of 0 is."""
    try:
        usage = Usage(**{name: count for name, count in counts.items() if count is not None})
    except ValidationError:
        return None
    return usage if usage.input_tokens else None


def stated_cost(usage: Any) -> float | None:
    """The dollars that a reply's `usage` says it cost, under the names that gateways use."""
    for path in (("cost",), ("cost", "total_cost"), ("estimated_cost",)):
        cost = dig(usage, *path)
        if type(cost) in (int, float) and 0 <= cost < _DEAREST_REPLY:
            return float(cost)
    return None


def account_headers_omitted(sdk: ModuleType, variable: str, *names: str) -> dict[str, Any]:
    """Default headers that cancel `names`, and those that the SDK would read from `variable`."""
    lines = os.environ.get(variable, "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return dict.fromkeys([*names, *custom], sdk.Omit())


def _is_out_of_quota(text: str, delay: float | None) -> bool:
    """Whether waiting cannot help. Gemini also calls its limit per minute a quota."""
    if _OUT_OF_MONEY.search(text):
        return True
    return "current quota" in text.lower() and (delay is None or "PerDay" in text)


def _asked_delay(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait, in a header or in its error, if it does."""
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    with suppress(ValueError):
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0, moment.timestamp() - time.time())
    delays = _DELAY_IN_BODY.findall(body)
    return max((float(n) / (1000 if unit == "ms" else 1) for n, unit in delays), default=None)
