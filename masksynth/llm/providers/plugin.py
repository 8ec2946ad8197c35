"""A provider from another package, held to the interface so that its faults stop only its model."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from masksynth._util.entry_points import error_in_words, load_registered
from masksynth.errors import InputError
from masksynth.llm.names import PROVIDER_GROUP
from masksynth.llm.providers.base import Completion, Question, RequestFailure, storable, without_key

_COMPLETION = TypeAdapter(Completion)


@dataclass(frozen=True)
class ModelOptions:
    """What a plug-in provider is built from, for `--llm PROVIDER:NAME[@BASE_URL]`."""

    name: str
    base_url: str | None
    temperature: float | None
    timeout: float  # seconds for one attempt, which the provider must keep to
    key: str | None = field(repr=False)  # from the variable that --key-variable names
    effort: str | None = None
    extra_body: dict[str, Any] = field(default_factory=dict)


class PluginProvider:
    """Builds the provider registered as `name`, and checks all that it gives back."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self._name, self._key = f"the plug-in provider {name}", options.key or ""
        build = load_registered(PROVIDER_GROUP, name)
        try:
            self._provider = build(options)
        except (Exception, SystemExit) as error:
            raise InputError(self._told(f"could not start: {error_in_words(error)}")) from None
        if not callable(getattr(self._provider, "send", None)):
            raise InputError(self._told("is damaged: it has no method send(question)"))

    def send(self, question: Question) -> Completion:
        try:
            completion = self._provider.send(question)
        except RequestFailure as failure:
            told = self._told(f"failed: {failure}")
            retry_after, billed = failure.retry_after, failure.billed
            raise RequestFailure(told, retry_after=retry_after, billed=billed) from None
        except (Exception, SystemExit) as error:
            raise RequestFailure(self._told(f"raised {error_in_words(error)}")) from None
        return self._checked(completion)

    def close(self) -> None:
        with suppress(Exception):  # it is optional, and every reply is recorded by now
            self._provider.close()

    def _checked(self, completion: object) -> Completion:
        if not isinstance(completion, Completion):
            kind = type(completion).__name__
            raise RequestFailure(self._told(f"returned {kind}; return a Completion"))
        if isinstance(completion.text, str):
            completion = replace(completion, text=storable(completion.text))
        try:
            return _COMPLETION.validate_python(vars(completion))
        except ValidationError as failure:
            fault = failure.errors()[0]
            wrong = f"returned a wrong {fault['loc'][0]}: {fault['msg']}"
            raise RequestFailure(self._told(wrong)) from None

    def _told(self, what: str) -> str:
        return storable(without_key(f"{self._name} {what}", self._key))
