"""Objects of the user's own classes. A named tuple is a tuple; any other is a RECORD."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, store


@inline
def new_record(is_tuple: int, fields: int, class_number: int) -> int:
    record = w.new_sequence(L.TUPLE if is_tuple else L.RECORD, fields)
    w.set_field(record, L.EXTRA, class_number)
    w.set_field(record, L.LENGTH, fields)
    for position in range(fields):
        fill_field(record, position, L.ABSENT)
    return record


@inline
def has_class(value: int, class_number: int) -> int:
    return w.kind_of(value) in (L.TUPLE, L.RECORD) and w.field(value, L.EXTRA) == class_number


@inline
def fill_field(record: int, position: int, value: int) -> None:
    store(w.field(record, L.ITEMS), position, value)


@inline
def put_field(record: int, position: int, value: int) -> None:
    if w.field(record, L.KIND) != L.RECORD:
        raise NotImplementedError
    w.note_change(record, L.READERS)
    fill_field(record, position, value)


@inline
def get_field(record: int, position: int) -> int:
    if w.item(record, position) == L.ABSENT:
        raise NotImplementedError
    return w.item(record, position)
