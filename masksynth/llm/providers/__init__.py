"""Model names, and the providers behind them.

To add a provider, write a module here with a class `Provider` (see `base.py`) and add its name to
`PROVIDERS`. Retries, records, budgets and prices then apply to it.
"""

import importlib
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from masksynth.errors import InputError
from masksynth.formats.text import quoted, suggestion
from masksynth.llm.providers.base import Endpoint, Provider
from masksynth.llm.settings import Connection

PROVIDERS = ("openai", "anthropic")
SEARCH = "search"
REPLAY = "replay"
_FORMS = ", ".join(f"{name}:NAME" for name in PROVIDERS) + (
    ", openai:NAME@BASE_URL, replay:RUN_DIR or search"
)


@dataclass(frozen=True)
class ModelName:
    provider: str
    name: str = ""  # for a replay, the folder
    base_url: str | None = None

    @property
    def is_paid(self) -> bool:
        return self.provider in PROVIDERS


def default_llm() -> str:
    return os.environ.get("MASKSYNTH_LLM", "").strip() or SEARCH


def parse_model(llm: str) -> ModelName:
    provider, _, rest = llm.strip().partition(":")
    provider = provider.lower()
    if provider == SEARCH and not rest:
        return ModelName(SEARCH)
    if provider == REPLAY and rest:
        return ModelName(REPLAY, rest)
    # A model's own name may hold an @, as in name@2025-01-01.
    name, *url = re.split(r"@(?=\w+://|localhost|[\w.\-\[\]:]+:\d|$)", rest, maxsplit=1)
    if provider not in PROVIDERS or not name:
        hint = suggestion(provider, {*PROVIDERS, REPLAY, SEARCH} - {provider})
        raise InputError(f"--llm: {quoted(llm.partition('@')[0])} is not one of {_FORMS}{hint}")
    return ModelName(provider, name, _checked_url(url[0]) if url else None)


def connect(connection: Connection) -> Provider:
    """The provider for a paid model, with this machine's key. Nothing is sent yet."""
    model = parse_model(connection.llm)
    provider = importlib.import_module(f"{__name__}.{model.provider}").Provider
    base_url = model.base_url or os.environ.get(provider.base_url_variable) or None
    usual = next(filter(os.environ.get, provider.key_variables), provider.key_variables[0])
    variable = connection.key_variable or usual
    key = os.environ.get(variable, "").strip()
    if not key and (connection.key_variable or not base_url):
        raise InputError(f"{connection.llm}: {variable} is not set; set it to your API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has; paste the key again")
    return provider(Endpoint(model.name, base_url, key, variable), connection)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if "@" in url or "?" in url:
        raise InputError(
            "--llm: the base URL is stored with the run, so it may hold no password or query; "
            "put the key in a variable and name it with --key-variable"
        )
    if not usable:
        raise InputError(f"--llm: {quoted(url)} is not a base URL such as http://127.0.0.1:8000/v1")
    return url
