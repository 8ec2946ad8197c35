"""The device that a user asks for."""

import torch

from masksynth.errors import InputError
from urs_core.devices import pick_device


def chosen_device(name: str) -> torch.device:
    """The device of that name. Raises InputError for one that is missing or does not work."""
    try:
        return pick_device(name)
    except ValueError as error:
        raise InputError(str(error)) from None
