"""Which API key goes to which server."""

import os
import sys
from collections.abc import Iterable

from masksynth._util.text import printable
from masksynth.errors import InputError
from masksynth.llm.names import SERVICES, ModelName, parse_model
from masksynth.llm.settings import Connection


def key_variable(connection: Connection) -> str:
    """The variable that holds a served model's key, whether or not it is set."""
    if connection.key_variable:
        return connection.key_variable
    usual = SERVICES[parse_model(connection.llm).provider].key_variables
    return next(filter(os.environ.get, usual), usual[0])


def read_key(connection: Connection) -> str:
    """A served model's key, or "" for a server that may need none.

    Raises `InputError` if the key is needed and not set, or cannot be a key.
    """
    model, variable = parse_model(connection.llm), key_variable(connection)
    key = os.environ.get(variable, "").strip()
    if not key and (connection.key_variable or not _has_address(model)):
        raise InputError(f"{connection.llm}: {variable} is not set; set it to your API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has; paste the key again")
    return key


def _has_address(model: ModelName) -> bool:
    return bool(model.base_url or os.environ.get(SERVICES[model.provider].base_url_variable))


def is_key_withheld(connection: Connection, beside: Iterable[Connection]) -> bool:
    """Whether the usual key is evidently another model's, and so must not go to this server."""
    model = parse_model(connection.llm)
    if not model.is_third_party or connection.key_variable:
        return False
    others = (parse_model(other.llm) for other in beside)
    return any(other.provider == model.provider and not other.is_third_party for other in others)


def announce_keys(connections: Iterable[Connection], on_workers: bool = False) -> None:
    """Say on stderr, once for each, which key goes to which third party's host."""
    connections = list(connections)
    notes = []
    for connection in connections:
        model = parse_model(connection.llm)
        if not model.is_third_party:
            continue
        variable = key_variable(connection)
        if not (on_workers or os.environ.get(variable, "").strip()):
            continue
        if is_key_withheld(connection, connections):
            notes.append(
                f"{variable} goes only to the provider's own service, and not to {model.host}; "
                "if that server needs a key, name it with --key-variable"
            )
        else:
            whose = ", if a worker has it," if on_workers else ""
            notes.append(f"The key in {variable}{whose} goes to {model.host}")
    for note in dict.fromkeys(notes):
        print(printable(note), file=sys.stderr)
