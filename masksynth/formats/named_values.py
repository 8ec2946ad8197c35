"""Validating an attribute that has `values`: names, or true and false."""

from typing import Any

import numpy as np

from masksynth.errors import InputError
from masksynth.formats.arrays import entries
from masksynth.formats.text import quoted
from urs_core.instances.fields import Attribute

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def named_values(given: Any, attribute: Attribute, depots: int, nodes: int, source: str) -> Any:
    """An attribute per instance, customer or pair, with None where there is no value."""
    where = f"{source}: {attribute.name}"
    if attribute.per == "instance":
        return named_value(given, attribute, where)
    if attribute.per == "pair":
        return [
            _row(row, node, attribute, depots, nodes, f"{where}[{node}]")
            for node, row in enumerate(entries(given, nodes, where, per_node=True))
        ]
    if isinstance(given, str | bool):  # one value stands for every customer
        return [None] * depots + [named_value(given, attribute, where)] * (nodes - depots)
    values = entries(given, nodes, where, per_node=True)
    return [None] * depots + [
        named_value(values[node], attribute, f"{where}[{node}]") for node in range(depots, nodes)
    ]


def named_value(value: Any, attribute: Attribute, where: str) -> str | bool:
    """One of the attribute's values as the spec spells it, given in any letter case."""
    if type(value) is type(attribute.values[0]) and value in attribute.values:
        return value
    if isinstance(value, str | int | np.integer | np.bool_):
        spellings = (
            _FLAGS if attribute.is_flag else {str(v).casefold(): v for v in attribute.values}
        )
        if (word := str(value).strip().casefold()) in spellings:
            return spellings[word]
    choices = "true or false" if attribute.is_flag else f"one of {quoted(list(attribute.values))}"
    raise InputError(f"{where} is {quoted(value)}, but it must be {choices}")


def _row(row: Any, node: int, attribute: Attribute, depots: int, nodes: int, where: str) -> Any:
    """The diagonal has no value, and a pair with a depot needs none."""
    return [
        None
        if other == node or (min(node, other) < depots and not value)
        else named_value(value, attribute, f"{where}[{other}]")
        for other, value in enumerate(entries(row, nodes, where, per_node=True))
    ]
