"""The interface of a provider, which makes one attempt at one request."""

from dataclasses import dataclass, field
from typing import Literal, Protocol
from urllib.parse import parse_qsl, urlsplit

from masksynth.llm.prices import Dollars, Usage

SHORTEST_SECRET = 8  # a shorter key is a placeholder, and hiding it would garble ordinary words
# What a server holds against one request: its prompt, or the length of prompt and reply.
Fault = Literal["prompt", "length"]


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served, and the key that goes there."""

    model: str
    base_url: str
    key: str = field(repr=False)  # empty for a server that gets none
    key_variable: str | None  # None if no key goes to this server
    is_third_party: bool  # then nothing of the user's account but the key may go there

    @property
    def url(self) -> str:
        """The base URL without its query, which the SDKs take apart from it."""
        return self.base_url.partition("?")[0].rstrip("/")

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.base_url).query))

    @property
    def sdk_key(self) -> str:
        """The key or a placeholder: the SDKs insist on one, even for a server that takes none."""
        return self.key or "unused"

    def without_key(self, text: str) -> str:
        return without_key(text, self.key)


@dataclass(frozen=True)
class Question:
    """One prompt, and how long its reply may be."""

    prompt: str
    reply_tokens: int
    limit_was_ignored: bool = False  # by an earlier reply of this model
    number: int = 1  # of the query in its run
    stream_lacks_usage: bool = False  # as it seems from this model's replies


@dataclass(frozen=True)
class Completion:
    """A reply as the provider gave it."""

    text: str
    finish_reason: str | None = None  # "length" if cut off, "refusal" if declined, else as served
    usage: Usage | None = None
    served_model: str | None = None
    stated_cost: Dollars | None = None  # by the server's own account
    reasoning: str = ""  # as far as the server shows it apart from the text


class RequestFailure(Exception):
    """An attempt that gave no reply. `retry_after` is None if another try cannot help.

    One that is `billed` reached the model, and is charged its `usage`, else its worst case.
    """

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        billed: bool = False,
        usage: Usage | None = None,
        fault: Fault | None = None,
        status: int | None = None,
        server_words: str = "",
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.billed = billed or usage is not None
        self.usage = usage
        self.fault = fault
        self.status = status
        self.server_words = server_words


class RequestChanged(RequestFailure):
    """A refusal after which the provider asks in another way. It costs no retry."""


class Provider(Protocol):
    """Asks one model. It is built from `(endpoint, connection)`, and called from many threads."""

    def send(self, question: Question) -> Completion:
        """Make one attempt, with no retry of its own. Raise `RequestFailure` if no reply comes."""

    def close(self) -> None: ...


def without_key(text: str, key: str) -> str:
    """`text` with the key hidden. Servers quote keys in messages, and messages are stored."""
    return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text


def storable(text: str) -> str:
    """`text` without lone surrogates, which no UTF-8 file can hold."""
    return text.encode(errors="replace").decode()
