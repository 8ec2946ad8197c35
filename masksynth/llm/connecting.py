"""From a model's name to the provider that asks it."""

import pkgutil

from masksynth.errors import InputError
from masksynth.llm.keys import key_variable, read_key
from masksynth.llm.names import FUNCTION, SERVICES, parse_model
from masksynth.llm.providers.base import Endpoint, Provider
from masksynth.llm.providers.function import AskFunction, FunctionProvider
from masksynth.llm.providers.plugin import ModelOptions, PluginProvider
from masksynth.llm.settings import Connection


def connect(connection: Connection, function: AskFunction | None = None) -> Provider:
    """The provider of a model that spends, with this machine's key. Nothing is sent yet.

    Raises `InputError` if the model's key is missing, or the `function` that it names, or if its
    plug-in is damaged.
    """
    model = parse_model(connection.llm)
    if model.provider == FUNCTION:
        if function is None:
            raise InputError(
                f"{connection.llm}: only the name of a Python function is recorded; pass the "
                f"function {model.name} itself to masksynth.run or masksynth.compare_models"
            )
        return FunctionProvider(function)
    if model.is_plugin:
        options = ModelOptions(
            model.name,
            model.base_url,
            connection.temperature,
            connection.timeout,
            read_key(connection) or None,
            connection.effort,
            connection.extra_body,
        )
        return PluginProvider(model.provider, options)
    endpoint = Endpoint(
        model=model.name,
        base_url=model.url,
        key=read_key(connection),
        key_variable=key_variable(connection),
        is_third_party=model.is_third_party,
    )
    return pkgutil.resolve_name(SERVICES[model.provider].provider_class)(endpoint, connection)
