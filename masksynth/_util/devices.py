"""The device that a user asks for."""

import torch

from masksynth.errors import InputError
from urs_core.devices import pick_device


def chosen_device(name: str) -> torch.device:
    """As `pick_device`, but one that is missing is bad input."""
    try:
        return pick_device(name)
    except ValueError as error:
        raise InputError(str(error)) from None
