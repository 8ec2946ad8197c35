"""Loops and iterators.

Python makes an iterator's items as they are asked for. Here they are made at once, which comes to
the same unless something that they depend on changes meanwhile. Such a change spoils the iterator.
"""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import sequences as s
from masksynth.compiler.runtime import tables as t
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load
from masksynth.compiler.runtime.words import field, item, kind_of, set_field, size


@inline
def looped(source: int) -> int:
    """What a loop takes its items from. Only a list may grow or shrink under it."""
    if kind_of(source) in (L.LIST, L.TUPLE) and not w.is_no_list(source):
        return source
    return looped_other(source)


def looped_other(source: int) -> int:
    if w.is_table(w.iterable(source)):
        return t.key_view(source)
    return iterator(source) if w.is_no_list(source) else source


@inline
def in_any_order(source: int) -> int:
    """For a loop whose result does not depend on the order."""
    return t.key_view(source) if kind_of(source) == L.SET else source


@inline
def is_shuffled(source: int) -> int:
    return w.boolean(w.has_unknown_order(source))


def iterator(source: int) -> int:
    if kind_of(source) == L.ITERATOR:
        return source
    result = s.converted(source, L.ITERATOR)
    note_reader(source, result)
    return result


def backwards(source: int) -> int:
    if kind_of(source) == L.ITERATOR or (kind_of(source) == L.SET and not t.owner_of(source)):
        raise NotImplementedError
    result = w.new_sequence(L.ITERATOR, size(w.iterable(source)))
    for position in range(size(source)):
        w.push(result, item(source, size(source) - 1 - position))
    note_reader(source, result)
    return result


def note_reader(value: int, reader: int) -> int:
    """Have any change to an object spoil `reader`. The result says whether that is news."""
    if field(value, L.CAPACITY) == L.FROZEN:
        return w.is_table(value) and t.owner_of(value) and note_reader(t.owner_of(value), reader)
    readers = field(value, L.READERS)
    if readers and load(readers, 0) == reader:
        return 0
    set_field(value, L.READERS, w.linked(readers, reader))
    if w.is_sequence(value):
        set_field(value, L.CAPACITY, L.SHARED)
    return 1


def watch(value: int, reader: int, depth: int) -> None:
    """The same for all that a value holds."""
    if kind_of(value) == L.ITERATOR or depth > L.MAX_DEPTH:  # reading an iterator changes it
        raise NotImplementedError
    if w.is_object(value) and note_reader(value, reader):
        for position in range(size(value)):
            if kind_of(value) == L.DICT:
                watch(t.value_at(value, position), reader, depth + 1)
            elif w.is_object(item(value, position)):
                watch(item(value, position), reader, depth + 1)


@inline
def watch_variable(state: int, reader: int) -> int:
    """A variable's state is 0 until it is set, and then 1 or the chain of its readers."""
    return w.linked(state, reader) if state else 0


def filled(reader: int, items: int, reusable: int) -> int:
    """Give a new iterator its items. Making them must have changed nothing that it watches."""
    if field(reader, L.EXTRA) == L.SPOILT:
        raise NotImplementedError
    set_field(reader, L.ITEMS, field(items, L.ITEMS))
    set_field(reader, L.LENGTH, size(items))
    if reusable:
        set_field(reader, L.KIND, L.LIST)
        set_field(reader, L.EXTRA, L.NO_LIST)
    return reader
