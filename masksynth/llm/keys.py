"""Which API key goes to which server."""

import os
import sys
from collections.abc import Iterable

from masksynth._util.text import printable
from masksynth.errors import InputError
from masksynth.llm.names import SERVICES, ModelName, parse_model
from masksynth.llm.settings import Connection


def key_variable(connection: Connection) -> str | None:
    """The variable that holds a model's key, whether or not it is set. None if it gets no key."""
    model = parse_model(connection.llm)
    if connection.key_variable or model.is_third_party or not model.is_served:
        return connection.key_variable
    return _usual_variable(model)


def read_key(connection: Connection) -> str:
    """A model's key, or "" for a server that gets none or may need none.

    Raises `InputError` if the key is needed and not set, or cannot be a key.
    """
    model, variable = parse_model(connection.llm), key_variable(connection)
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key and (connection.key_variable or not _has_address(model)):
        raise InputError(f"{connection.llm}: {variable} is not set; set it to your API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has; paste the key again")
    return key


def announce_keys(connections: Iterable[Connection]) -> None:
    """Say on stderr, once for each, which key goes to which third party's host."""
    notes = []
    for connection in connections:
        model = parse_model(connection.llm)
        if not model.is_third_party:
            continue
        if connection.key_variable:
            notes.append(f"The key in {connection.key_variable} goes to {model.host}")
        elif os.environ.get(usual := _usual_variable(model)):
            notes.append(
                f"{usual} goes only to the provider's own service, and not to {model.host}; "
                "if that server needs a key, name it with --key-variable"
            )
    for note in dict.fromkeys(notes):
        print(printable(note), file=sys.stderr)


def _usual_variable(model: ModelName) -> str:
    usual = SERVICES[model.provider].key_variables
    return next(filter(os.environ.get, usual), usual[0])


def _has_address(model: ModelName) -> bool:
    return bool(model.base_url or os.environ.get(SERVICES[model.provider].base_url_variable))
