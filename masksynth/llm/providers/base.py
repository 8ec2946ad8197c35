"""What a provider is: something that makes one attempt at one request."""

from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from masksynth.llm.prices import Usage

SHORTEST_SECRET = 8  # a shorter key is a placeholder, and hiding it would garble ordinary words


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str | None  # None is the provider's own service
    key: str = field(repr=False)  # empty for a server that needs none
    key_variable: str

    @property
    def sdk_key(self) -> str:
        """The SDKs insist on a key, even for a server that takes none."""
        return self.key or "unused"

    def without_key(self, text: str) -> str:
        """Servers quote keys in their messages, and messages are stored."""
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: str | None  # "length" if cut off, "refusal" if declined, else the server's word
    usage: Usage | None
    served_model: str | None


class Failure(Exception):
    """An attempt that gave no reply. `retry_after` is None if another try cannot help."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.status = status


class RequestChanged(Failure):
    """The server refused a parameter that the provider now leaves out. It costs no retry."""


class Provider(Protocol):
    """Built as `Provider(endpoint, connection)`, and called from several threads."""

    key_variables: ClassVar[tuple[str, ...]]  # the first that is set is used
    base_url_variable: ClassVar[str]

    def send(self, prompt: str, reply_tokens: int) -> Completion:
        """Make one attempt, with no retry of its own; raise `Failure` if it gives no reply."""

    def close(self) -> None: ...
