"""What a server's error means: wait, ask for less, go on to the next query, or stop.

Servers share no error codes, so this reads their words.
"""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from masksynth.llm.providers.base import Endpoint, Fault, RequestFailure, storable
from masksynth.llm.providers.fields import dig

NO_API_STATUSES = {404, 405, 501}
_PASSING_STATUSES = {408, 409, 425, 429}
_GATEWAY_TIMEOUTS = {504, 524}  # the model behind the gateway was at work
_OUT_OF_MONEY = re.compile(r"insufficient_quota|credit balance|billing_\w+", re.I)
_DELAY_IN_BODY = re.compile(
    r'(?:"retryDelay":\s*"|(?:retry|try again) in )(\d+(?:\.\d+)?) ?(ms|s)', re.I
)
_REFUSED_PROMPT = re.compile(
    r"content[ _](filter|policy|management|exists risk)|invalid_prompt|usage polic|moderation"
    r"|flagged|data_inspection|(inappropriate|prohibited|sensitive|unsafe)[ _]content"
    r"|prompt is too long",
    re.I,
)
_TOO_LONG = re.compile(
    r"context[ _-]?(length|size|window|limit)|(than|exceeds?) the [\w' ]{0,20}context"
    r"|max_model_len",
    re.I,
)
_RATE_LIMIT = re.compile(r"rate.?limit|per minute", re.I)
_NEVER_WITHIN_QUOTA = re.compile(r"request too large|fewer max_tokens", re.I)
_REPLY_LIMIT = re.compile(
    r"max[_ ]?(completion|output|new)?[_ ]?tokens|(output|total) tokens", re.I
)
_OVER = re.compile(r"too (large|big|high)|at most|less than|maximum|exceed|range|[<>]", re.I)
_UNDER = re.compile(r"must be greater|at least|minimum", re.I)
_UNKNOWN_PARAMETER = re.compile(
    r"unknown|unrecogni[sz]ed|unsupported|unexpected|extra"
    r"|not (\w+ )?(support|permitted|allowed|implemented)",
    re.I,
)
_STREAM = re.compile(r"\bstream(ing|_options)?\b|include_usage", re.I)


@dataclass(frozen=True)
class Failures:
    """Puts the failures of one endpoint into words."""

    endpoint: Endpoint
    url_mend: str  # what is likely wrong with this base URL, should it lead to no API

    def of(self, problem: str, **details: Any) -> RequestFailure:
        """`problem` as a failure at this address. `details` are those of `RequestFailure`."""
        url = re.sub(r"(?<=//)[^/]*@|\?.*", "", self.endpoint.base_url).rstrip("/")
        return RequestFailure(storable(self.endpoint.without_key(f"{url}: {problem}")), **details)

    def not_json(self, text: str) -> RequestFailure:
        """The failure for a 200 without a JSON object. A proxy may send one now and then."""
        if not text.strip() or text.lstrip().startswith("{"):
            return self.of("the answer is empty or cut off", retry_after=0, billed=True)
        kind = "an HTML page" if text.lstrip().startswith("<") else repr(self._excerpt(text))
        problem = f"the server answered with {kind}, not an API's JSON; {self.url_mend}"
        return self.of(problem, retry_after=0)

    def no_reply(
        self, body: Mapping[str, Any], why: str | None = None, **details: Any
    ) -> RequestFailure:
        """The failure for a 200 with an error inside, as gateways send. It often passes."""
        text = json.dumps(body)
        errors = json.dumps([body.get("error"), dig(body, "choices", 0, "error")])
        said = self._excerpt(errors if '"message"' in errors else why or text)
        # A half-written reply is the model's text, and says nothing about the account.
        about_account = errors if why else text
        delay = _asked_delay({}, about_account)
        return self.of(
            f"the answer holds no reply: {said}",
            retry_after=None if _is_out_of_quota(about_account, delay) else delay or 0,
            server_words=said,
            fault=_fault(200, errors, said),
            **details,
        )

    def refusal(self, response: httpx2.Response) -> RequestFailure:
        """The failure for a status other than 200."""
        status, text = response.status_code, response.text
        words = self._excerpt(text)
        said = f"HTTP {status}: {words}"
        delay = _asked_delay(response.headers, text)
        details: dict[str, Any] = {"status": status, "server_words": words}
        if fault := _fault(status, text, words):
            return self.of(f"the request was refused ({said})", fault=fault, **details)
        if status == 402 or _is_out_of_quota(text, delay):
            return self.of(f"the account's quota is exhausted ({said}); add credit")
        if status in _PASSING_STATUSES or (status >= 500 and status != 501):
            billed = status in _GATEWAY_TIMEOUTS
            return self.of(said, retry_after=delay or 0, billed=billed, **details)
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
        return self.of(problem, **details)

    def _excerpt(self, text: str) -> str:
        """The message of an error's JSON, else the start of its text."""
        message = re.search(r'"message":\s*"((?:[^"\\]|\\.)+)"', text[:10_000])
        words = self.endpoint.without_key(message[1] if message else text).split(maxsplit=100)
        return " ".join(words)[:400]


def refuses_a_parameter(failure: RequestFailure) -> bool:
    """Whether the server says that it does not know some parameter."""
    words = failure.server_words
    is_plain = failure.status in (400, 422) and not failure.fault
    return is_plain and bool(_UNKNOWN_PARAMETER.search(words)) and "unknown model" not in words


def refuses_streaming(failure: RequestFailure) -> bool:
    """Whether the server will not stream, or will not count the tokens of a stream."""
    words = failure.server_words
    if failure.status is None or failure.fault or not _STREAM.search(words):
        return False
    return failure.status in (400, 422) or bool(_UNKNOWN_PARAMETER.search(words))


def _fault(status: int, text: str, words: str) -> Fault | None:
    """What is wrong with this one request. `text` has the error's codes, `words` its message."""
    text = text[:10_000]
    if _NEVER_WITHIN_QUOTA.search(words):
        return "length"
    if status in (401, 402, 429) or _RATE_LIMIT.search(text):
        return None
    if status < 500 and _REFUSED_PROMPT.search(text):
        return "prompt"
    is_otherwise_wrong = _UNKNOWN_PARAMETER.search(words) or _UNDER.search(words)
    is_over = _REPLY_LIMIT.search(words) and (_OVER.search(words) or not is_otherwise_wrong)
    if is_over or _TOO_LONG.search(text):
        return "length"
    return "prompt" if status == 413 else None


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
