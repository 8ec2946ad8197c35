"""Lays out the instance's values and the module's constants as words, which no call can change."""

from collections import Counter
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masksynth.compiler import layout

STORABLE = (Enum, str, list, tuple, range, set, frozenset, dict, np.ndarray)
Words = NDArray[np.int64]
_SMALL_TABLE = 4  # is searched without an index


class Image:
    """The words of `entries`, one after another at `address`. They last as long as this does."""

    def __init__(self, entries: list[Any], fill_index: Callable[[int], object]) -> None:
        self._blocks: list[Words] = []
        self._placed: dict[int, tuple[Any, int]] = {}  # an object is kept, so that its id is too
        self._strings: dict[str, Words] = {}
        self._fill_index = fill_index
        self.address = self._keep(np.array([*map(self._word, entries), 0], np.int64))
        for rank, text in enumerate(sorted(self._strings)):
            self._strings[text][layout.EXTRA] = rank
        self._placed.clear()

    def _keep(self, block: Words) -> int:
        self._blocks.append(block)
        return int(block.ctypes.data)

    def _word(self, value: Any) -> int:
        value = from_numpy(value)
        if (word := layout.scalar_word(value)) is not None:
            return word
        if is_member := isinstance(value, Enum) and not isinstance(value, str):
            value = f"\0{type(value).__name__}.{value.name}"  # equal to itself alone
        if isinstance(value, str):
            if value not in self._strings:
                self._strings[value] = self._header(layout.STRING, len(value), 0)
                self._strings[value][layout.IS_MEMBER] = is_member
            return int(self._strings[value].ctypes.data) + layout.OBJECT
        is_other_dict = isinstance(value, dict) and type(value) not in (dict, Counter)
        if not isinstance(value, STORABLE) or is_other_dict:
            return layout.OPAQUE
        if id(value) not in self._placed:
            self._placed[id(value)] = value, layout.OPAQUE  # in case it holds itself
            self._placed[id(value)] = value, self._object(value)
        return self._placed[id(value)][1]

    def _header(self, kind: int, length: int, items: int) -> Words:
        header = np.zeros(layout.TABLE_WORDS, np.int64)
        header[: layout.READERS] = kind, length, items, layout.FROZEN, layout.ABSENT
        self._keep(header)
        return header

    def _object(self, value: Any) -> int:
        if isinstance(value, np.ndarray):
            if value.ndim == 0 or not _is_followed(value.dtype):
                return layout.OPAQUE
            if value.ndim > 1 and not value.flags.c_contiguous:  # its sums would round otherwise
                return layout.OPAQUE
            kind, items = layout.ARRAY, list(value) if value.ndim > 1 else value.tolist()
        elif isinstance(value, dict | set | frozenset):
            kind, items = layout.DICT if isinstance(value, dict) else layout.SET, list(value)
        else:
            kind, items = layout.TUPLE if isinstance(value, tuple) else layout.LIST, value
        header = self._header(kind, len(items), self._keep(self._words(items)))
        word = int(header.ctypes.data) + layout.OBJECT
        if isinstance(value, range):
            header[layout.EXTRA] = layout.NO_LIST
        if kind in (layout.DICT, layout.SET):
            values = list(value.values()) if kind == layout.DICT else [0] * len(items)
            header[layout.VALUES] = self._keep(self._words(values))
            header[layout.EXTRA] = layout.COUNTER if isinstance(value, Counter) else layout.ABSENT
            if kind == layout.SET:
                header[layout.EXTRA] = layout.IN_ORDER
            if len(items) > _SMALL_TABLE:
                buckets = 4 << len(items).bit_length()
                header[layout.INDEX] = self._keep(np.empty(buckets, np.int64))
                header[layout.INDEX_MASK] = buckets - 1
                if self._fill_index(word):
                    return layout.OPAQUE  # a key has no compiled form
        return word

    def _words(self, items: Any) -> Words:
        types = set(map(type, items))  # a matrix has millions of numbers, so rows go at once
        if types == {float}:
            reals = np.fromiter(items, np.float64, len(items))
            words = reals.view(np.int64) + layout.FLOAT_OFFSET
            words[np.isnan(reals)] = layout.OPAQUE
            return words
        if types == {int} and min(items) >= -layout.INT_LIMIT and max(items) < layout.INT_LIMIT:
            return np.fromiter(items, np.int64, len(items))
        return np.array([self._word(each) for each in items], np.int64)


def from_numpy(value: Any) -> Any:
    """One of numpy's scalars as Python's, if their arithmetic is the same."""
    return value.item() if isinstance(value, np.generic) and _is_followed(value.dtype) else value


def _is_followed(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "U" or dtype in (np.bool_, np.int64, np.float64)
