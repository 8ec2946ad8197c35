"""Lists, sets, dicts and their relatives in `collections`, with their methods."""

import bisect
import collections
import copy
import heapq
from typing import Any

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import indexing, operators, sequences, tables, words
from masksynth.compiler.stand_ins.iteration import any_order
from masksynth.compiler.stand_ins.registry import (
    MISSING,
    method,
    reusable,
    stands_for,
)

stands_for(len)(sequences.length)
stands_for(copy.copy)(method("copy")(sequences.shallow_copy))
method("append")(sequences.append)
method("__getitem__")(indexing.get_item)


@stands_for(list)
def list_(iterable: Any = ()) -> Any:
    result: Any = []
    for each in iterable:
        words.push(result, each)
    return result


@stands_for(collections.deque)
def deque(iterable: Any = (), maxlen: Any = None) -> Any:
    return sequences.bounded(list_(iterable), -1 - L.NO_LIST if maxlen is None else maxlen)


@stands_for(tuple)
def tuple_(iterable: Any = ()) -> Any:
    return sequences.converted(list_(iterable), L.TUPLE)


@stands_for(set)
def set_(iterable: Any = ()) -> Any:
    result = tables.new_set()
    for each in any_order(iterable):
        add(result, each)
    return result


@stands_for(frozenset)
def frozenset_(iterable: Any = ()) -> Any:
    return tables.frozen(set_(iterable))


@stands_for(dict)
def dict_(source: Any = ()) -> Any:
    result: Any = {}
    for entry in source:
        key, value = _entry(source, entry)
        result[key] = value
    return result


def _entry(source: Any, entry: Any) -> Any:
    return (entry, source[entry]) if isinstance(source, dict) else entry


@stands_for(dict.fromkeys)
def fromkeys(iterable: Any, value: Any = None) -> Any:
    return dict_((key, value) for key in iterable)


@stands_for(collections.defaultdict)
def defaultdict(factory: Any) -> Any:
    default = factory()  # it is copied for each new key, so it may hold no container
    if isinstance(default, list | tuple | set | dict):
        for each in default:
            tables.hash_of(default[each] if isinstance(default, dict) else each, 0)
    return tables.new_table(L.DICT, default)


@stands_for(collections.Counter)
def counter(iterable: Any = ()) -> Any:
    result = tables.new_counter()
    _count_into(result, iterable, 1)
    return result


def _count_into(counts: Any, source: Any, sign: Any) -> None:
    for each in source:
        counts[each] += sign * source[each] if isinstance(source, dict) else sign


@method("subtract")
def subtract(counts: Any, source: Any) -> None:
    _count_into(counts, source, -1)


@method("most_common")
def most_common(counts: Any, n: Any = None) -> Any:
    return sorted(items(counts), key=lambda pair: pair[1], reverse=True)[: n and max(n, 0)]


@method("total")
def total(counts: Any) -> Any:
    return sum(values(counts))


@method("items")
@reusable
def items(table: Any) -> Any:
    for position, key in enumerate(keys(table)):
        yield key, tables.value_at(table, position)


@method("values")
@reusable
def values(table: Any) -> Any:
    for _, value in items(table):
        yield value


@method("keys")
def keys_as_set(table: Any) -> Any:
    return tables.key_view(keys(table))


def keys(table: Any) -> Any:
    if not isinstance(table, dict):
        raise NotImplementedError
    return table


@method("get")
def get(table: Any, key: Any, default: Any = None) -> Any:
    return tables.look_up(table, key, default)


@method("setdefault")
def setdefault(table: Any, key: Any, default: Any = None) -> Any:
    if key not in keys(table):
        table[key] = default
    return table[key]


@method("__contains__")
def contains(container: Any, wanted: Any) -> Any:
    return wanted in container


@method("add")
def add(members: Any, value: Any) -> None:
    tables.put(members, L.SET, value, 0)


@method("discard")
def discard(members: Any, value: Any) -> None:
    tables.discard(members, L.SET, value)


@method("update")
def update(target: Any, source: Any) -> None:
    if operators.type_code(target) not in (L.SET, L.DICT):
        raise NotImplementedError
    for each in _members(source, isinstance(target, set)):
        if isinstance(target, set):
            add(target, each)
        elif tables.is_counter(target):
            target[each] += source[each] if isinstance(source, dict) else 1
        else:
            key, value = _entry(source, each)
            target[key] = value


def _members(source: Any, in_any_order: Any) -> Any:
    return (any_order(source) if in_any_order else source) if isinstance(source, set) else source


@method("remove")
def remove(target: Any, value: Any) -> None:
    if not isinstance(target, set):
        del target[index(target, value)]
    elif value in target:
        discard(target, value)
    else:
        raise KeyError


@method("pop")
def pop(target: Any, key: Any = MISSING, default: Any = MISSING) -> Any:
    if key is MISSING:
        if not isinstance(target, set):
            return sequences.remove_at(target, -1)
        if len(target) != 1:  # which of several goes depends on CPython's hashing
            raise NotImplementedError
        member = next(iter(target))
        discard(target, member)
        return member
    if default is not MISSING and key not in keys(target):
        return default
    if words.is_no_list(target):
        raise TypeError
    if isinstance(target, dict) and key not in target:
        raise KeyError
    return indexing.delete_item(target, key)


@method("clear")
def clear(target: Any) -> None:
    empty: Any = {} if isinstance(target, dict) else set() if isinstance(target, set) else []
    sequences.become(target, empty)


@method("extend")
def extend(target: Any, source: Any) -> None:
    tables.changeable(target, L.LIST)
    if isinstance(source, list):
        sequences.extend(target, source)  # type: ignore[arg-type]
    else:  # a generator may read the list as it grows
        for each in source:
            target.append(each)


def _deque(target: Any) -> Any:
    if not words.is_no_list(target):
        raise AttributeError
    return target


@method("popleft")
def popleft(target: Any) -> Any:
    return sequences.remove_at(_deque(target), 0)


@method("appendleft")
def appendleft(target: Any, value: Any) -> None:
    sequences.insert(_deque(target), 0, value)


@method("insert")
def insert(target: Any, index: Any, value: Any) -> None:
    if words.is_no_list(target):  # a full deque raises
        raise NotImplementedError
    sequences.insert(target, index, value)


@method("index")
def index(sequence: Any, wanted: Any, start: Any = 0) -> Any:
    first = max(start + len(sequence), 0) if start < 0 else start
    for position, each in enumerate(sequence):
        if position >= first and each == wanted:
            return position
    raise ValueError


@method("count")
def count(sequence: Any, wanted: Any) -> Any:
    return sum(1 for each in sequence if each == wanted)


@method("sort")
def sort(target: Any, *, key: Any = None, reverse: Any = False) -> None:
    result: Any = sorted(target, key=key, reverse=reverse)
    if operators.rank(target) > 1:
        raise NotImplementedError
    sequences.become(target, result if isinstance(target, list) else operators.new_array(result))


@method("reverse")
def reverse_(target: Any) -> None:
    sequences.become(target, list_(reversed(target)))


@method("union")
def union(members: Any, *others: Any) -> Any:
    return members | {each for other in others for each in any_order(other)}


@method("intersection")
def intersection(members: Any, other: Any) -> Any:
    return members & set(other)


@method("difference")
def difference(members: Any, other: Any) -> Any:
    return members - set(other)


@method("symmetric_difference")
def symmetric_difference(members: Any, other: Any) -> Any:
    return members ^ set(other)


@method("issubset")
def issubset(members: Any, other: Any) -> Any:
    return members <= set(other)


@method("issuperset")
def issuperset(members: Any, other: Any) -> Any:
    return members >= set(other)


@method("isdisjoint")
def isdisjoint(members: Any, other: Any) -> Any:
    return not members & set(other)


@stands_for(heapq.nlargest)
def nlargest(n: Any, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


@stands_for(heapq.nsmallest)
def nsmallest(n: Any, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key)[: max(n, 0)]


@stands_for(heapq.heappush, impure=True)
def heappush(heap: Any, value: Any) -> None:
    heap.append(value)
    _lift(heap, len(heap) - 1)


def _lift(heap: Any, position: Any) -> None:
    while position and heap[position] < heap[(position - 1) // 2]:
        parent = (position - 1) // 2
        heap[parent], heap[position], position = heap[position], heap[parent], parent


@stands_for(heapq.heappop, impure=True)
def heappop(heap: Any) -> Any:
    smallest, last, position = heap[0], heap.pop(), 0
    if heap:
        while (child := 2 * position + 1) < len(heap):
            if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
                child += 1
            heap[position], position = heap[child], child
        heap[position] = last
        _lift(heap, position)
    return smallest


@stands_for(bisect.insort, impure=True)
def insort(sequence: Any, value: Any) -> None:
    sequence.insert(_bisect(sequence, value, False), value)


def _bisect(sequence: Any, value: Any, left: Any) -> Any:
    low, high = 0, len(sequence)
    while low < high:
        middle = (low + high) // 2
        if sequence[middle] < value if left else not value < sequence[middle]:
            low = middle + 1
        else:
            high = middle
    return low


@stands_for(bisect.bisect_left)
def bisect_left(sequence: Any, value: Any) -> Any:
    return _bisect(sequence, value, True)


@stands_for(bisect.bisect_right)
def bisect_right(sequence: Any, value: Any) -> Any:
    return _bisect(sequence, value, False)


def without_repeats(violations: Any) -> Any:
    """Messages, whose text is never built, are taken to differ."""
    kept: Any = []
    for each in any_order(violations):
        if words.is_unread(each) or each not in [old for old in kept if not words.is_unread(old)]:
            kept.append(each)
    return kept


def member_of(members: Any, value: Any) -> Any:
    """An enumeration's member, by its value."""
    if value not in members:
        raise ValueError
    return members[value]


def new_axis(values: Any) -> Any:
    """numpy's `values[None]`."""
    if isinstance(values, list | tuple):
        raise TypeError
    wrapped: Any = [words.read_only(values)]
    return words.read_only(operators.new_array(wrapped))


def each_row(rows: Any, pick: Any) -> Any:
    """numpy's `matrix[:, column]`."""
    if not operators.rank(rows):
        raise TypeError
    picked: Any = [pick(row) for row in rows]
    result: Any = words.read_only(operators.new_array(picked))
    words.read_only(rows)
    return (
        words.note_rearranged(result)
        if operators.rank(result) > 1 and len(result[0]) > 1
        else result
    )


def joined(parts: Any) -> None:
    """What `str.join` asks of its argument."""
    for each in parts:
        if not isinstance(each, str):
            raise TypeError
