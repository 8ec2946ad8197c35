"""Model names such as `openai:NAME@BASE_URL`: reading them, and shortening them for tables."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from masksynth._util.entry_points import registered_names
from masksynth.errors import InputError
from masksynth.formats.text import quoted, suggestion


@dataclass(frozen=True)
class Service:
    """A hosted API: the class that speaks it, its address, and the variables that its SDK reads."""

    provider_class: str  # MODULE:CLASS, imported only when it is used
    base_url: str
    base_url_variable: str
    key_variables: tuple[str, ...]  # the first that is set is used

    @property
    def own_url(self) -> str:
        """Where a model without `@BASE_URL` is asked."""
        return os.environ.get(self.base_url_variable) or self.base_url


SERVICES = {
    "openai": Service(
        "masksynth.llm.providers.openai:OpenAiProvider",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
    ),
    "anthropic": Service(
        "masksynth.llm.providers.anthropic:AnthropicProvider",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
}
SEARCH = "search"
REPLAY = "replay"
FUNCTION = "function"
RANDOM = "random"
PROVIDER_GROUP = "masksynth.providers"
_BUILT_IN = {*SERVICES, SEARCH, REPLAY, FUNCTION, RANDOM}
_FORMS = ", ".join(f"{name}:NAME" for name in SERVICES) + (
    ", openai:NAME@BASE_URL, replay:RUN_DIR, search or random"
)


@dataclass(frozen=True)
class ModelName:
    """The parts of `PROVIDER:NAME@BASE_URL`."""

    provider: str
    name: str = ""  # for a replay, the folder
    base_url: str | None = None

    @property
    def is_served(self) -> bool:
        """Whether a server answers, so that there may be a key and a price."""
        return self.provider in SERVICES

    @property
    def is_live(self) -> bool:
        """Whether new replies are asked for, of a model or of the random control."""
        return self.provider not in (SEARCH, REPLAY)

    @property
    def spends(self) -> bool:
        """Whether a model is asked, so that its queries count against a comparison's budget."""
        return self.is_live and self.provider != RANDOM

    @property
    def is_plugin(self) -> bool:
        return self.provider not in _BUILT_IN

    @property
    def is_third_party(self) -> bool:
        """Whether `@BASE_URL` leads elsewhere than to the provider's own service."""
        if self.base_url is None or not self.is_served:
            return False
        service = SERVICES[self.provider]
        return self.base_url.rstrip("/") not in (service.base_url, service.own_url.rstrip("/"))

    @property
    def url(self) -> str:
        """Where a served model is asked."""
        return self.base_url or SERVICES[self.provider].own_url

    @property
    def host(self) -> str:
        """The host and port of `@BASE_URL`, or nothing."""
        return urlsplit(self.base_url or "").netloc


def default_llm() -> str:
    return os.environ.get("MASKSYNTH_LLM", "").strip() or SEARCH


def provider_of(llm: str) -> str:
    """The provider in a model's name. Stored results need no more, nor that it be installed."""
    return llm.strip().partition(":")[0].lower()


def parse_model(llm: str) -> ModelName:
    """Split a model's name into its parts. Raises `InputError` if it has no known form."""
    provider, _, rest = llm.strip().partition(":")
    provider = provider.lower()
    if provider in (SEARCH, RANDOM) and not rest:
        return ModelName(provider)
    if provider in (REPLAY, FUNCTION) and rest:
        return ModelName(provider, rest)
    # A model's own name may hold an @, as in name@2025-01-01.
    name, *url = re.split(r"@(?=\w+://|localhost|[\w.\-\[\]:]+:\d|$)", rest, maxsplit=1)
    plugins = set() if provider in _BUILT_IN else set(registered_names(PROVIDER_GROUP)) - _BUILT_IN
    if provider not in {*SERVICES, *plugins} or not name:
        forms = "".join(f"{plugin}:NAME, " for plugin in sorted(plugins)) + _FORMS
        hint = suggestion(provider, {*_BUILT_IN, *plugins} - {provider, FUNCTION})
        raise InputError(f"--llm: {quoted(llm.partition('@')[0])} is not one of {forms}{hint}")
    return ModelName(provider, name, _checked_url(url[0]) if url else None)


def short_names(labels: Sequence[str]) -> dict[str, str]:
    """For each label, its shortest form that no other label shares."""
    forms = {label: _forms(label) for label in labels}
    names = {}
    for label, own in forms.items():
        taken = {form for other in labels if other != label for form in forms[other]}
        names[label] = next((form for form in own if form not in taken), label)
    return names


def _forms(label: str) -> list[str]:
    """The ways to write a label, shortest first."""
    try:
        model = parse_model(label)
    except InputError:
        return [label]  # the user's own words
    if model.provider == REPLAY:
        return [f"{REPLAY}:{form}" for form in _forms(model.name)]
    if not model.spends:
        return [label]
    return [model.name, f"{model.name}@{model.host}", label] if model.host else [model.name, label]


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if "@" in url or not re.fullmatch(r"[^?]*(\?api-version=[\w.-]+)?", url):
        raise InputError(
            "--llm: the base URL is stored with the run, so it may hold no password, and no "
            "query but ?api-version=; put the key in a variable and name it with --key-variable"
        )
    if not usable:
        raise InputError(f"--llm: {quoted(url)} is not a base URL such as http://127.0.0.1:8000/v1")
    return url
