"""Messages between the parent and a worker.

Requests are pickles, because the worker trusts the parent. The parent does not trust the worker,
so a reply is only ever text or an array of numbers, of a bounded length.
"""

import enum
import io
import pickle
import re
import socket
import struct
from typing import Any

import numpy as np
import torch

from masksynth.sandbox.errors import CandidateError, TooCostly
from urs_core.instances.batch import Instances

AskedStates = tuple[
    Instances, torch.Tensor, torch.Tensor
]  # with owner [rows], prefixes [rows, steps]

MAX_TEXT_BYTES = 2000
_HEADER = struct.Struct("<BQ")


class MessageKind(enum.IntEnum):
    REQUEST = 0
    TEXT = 1
    ARRAY = 2
    ERROR = 3


def send(channel: socket.socket, kind: MessageKind, payload: bytes) -> None:
    channel.sendall(_HEADER.pack(kind, len(payload)) + payload)


def receive(channel: socket.socket, max_bytes: float) -> tuple[int, bytearray]:
    """Raises ConnectionError if the other side has gone or does not keep to the protocol."""
    kind, length = _HEADER.unpack(_read(channel, _HEADER.size))
    if length > max_bytes:
        raise ConnectionError(f"a message of {length} bytes is too long")
    return kind, _read(channel, length)


def encode_request(*request: object) -> bytes:
    buffer = io.BytesIO()
    _RequestPickler(buffer, protocol=5).dump(request)
    return buffer.getvalue()


def encode_text(text: str) -> bytes:
    return text.encode(errors="replace")[:MAX_TEXT_BYTES]


def encode_failure(error: CandidateError) -> bytes:
    work = error.work if isinstance(error, TooCostly) else None
    return encode_text(f"{error.outcome} {work or ''} {error.message}")


def decode_failure(payload: bytearray) -> CandidateError:
    text = payload.decode(errors="replace")
    if costly := re.fullmatch(r"too_costly (\d+\.\d+)? (.*)", text, re.S):
        return TooCostly(costly[2], float(costly[1]) if costly[1] else None)
    verdict, _, message = text.partition("  ")
    return CandidateError("refused" if verdict == "refused" else "error", message or text)


def encode_answer(answer: torch.Tensor | bytes | str | None) -> bytes:
    if isinstance(answer, bytes):
        return answer
    return (
        answer.numpy().tobytes() if isinstance(answer, torch.Tensor) else encode_text(answer or "")
    )


def decode_array(payload: bytearray) -> torch.Tensor:
    return torch.from_numpy(np.frombuffer(payload, np.uint8) != 0)


def _read(channel: socket.socket, length: int) -> bytearray:
    buffer = bytearray(length)
    rest = memoryview(buffer)
    while rest:
        count = channel.recv_into(rest)
        if not count:
            raise ConnectionError("the channel closed")
        rest = rest[count:]
    return buffer


class _RequestPickler(pickle.Pickler):
    """Tensors travel as numpy arrays and arrive on the CPU, whichever device they were on."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return _to_tensor, (value.numpy(force=True),)
        return NotImplemented


def _to_tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array)
