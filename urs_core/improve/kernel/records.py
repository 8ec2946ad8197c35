"""C records and bare arrays that Python fills in and compiled code reads.

numba's own containers count references atomically, and a tuple of arrays is copied word by word at
each call. A record here is one pointer, which makes calls cheap and compilation quick. Nothing
checks an index, so `memory.py` must size every array for the worst case. To test that, set
NUMBA_BOUNDSCHECK=1: an index outside its array then raises IndexError.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

CHECKS_BOUNDS = bool(config.BOUNDSCHECK)  # type: ignore[attr-defined]

Item = TypeVar("Item")

Long = Annotated[int, "64 bits"]  # a plain `int` is stored in 32
Unsigned = Annotated[Any, "64 bits, unsigned"]

# For each scalar: its C type, how it is stored, and how compiled code sees it.
_SCALARS: dict[Any, tuple[Any, Any, Any]] = {
    bool: (ctypes.c_bool, types.uint8, types.boolean),
    int: (ctypes.c_int32, types.int32, types.int64),
    Long: (ctypes.c_int64, types.int64, types.int64),
    Unsigned: (ctypes.c_uint64, types.uint64, types.uint64),
    float: (ctypes.c_double, types.float64, types.float64),
}


class Array(Generic[Item]):
    """Annotates a field that points at consecutive items."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...

        def __setitem__(self, index: int, value: Item) -> None: ...


class _Span(ctypes.Structure):
    """How an array field is stored. Code that checks bounds passes its address around."""

    _fields_ = (("start", ctypes.c_void_p), ("length", ctypes.c_int64))


class Record(ctypes.Structure):
    """A subclass marked `@record` has a C field for each annotation."""

    def attach(self, **arrays: np.ndarray) -> None:
        """Point array fields at numpy arrays, and keep those alive."""
        for name, array in arrays.items():
            [item] = get_args(type(self).__annotations__[name])
            if array.dtype != np.dtype(_c_type(item)) or not array.flags.c_contiguous:
                raise TypeError(f"{name} must be a contiguous array of {item}")
            setattr(self, name, _Span(array.ctypes.data, array.size))
            # A record inside another is a passing view, so the outermost holds the array.
            owner: Any = self
            while owner._b_base_ is not None:
                owner = owner._b_base_
            place = ctypes.addressof(self), name
            vars(owner).setdefault("_attached", {})[place] = array


def record(cls: type[Item]) -> type[Item]:
    fields = [(name, _c_type(kind)) for name, kind in cls.__annotations__.items()]
    cls._fields_ = fields  # type: ignore[attr-defined]
    return cls


def blank_array(count: int, item: Any) -> np.ndarray:
    """An array that can be attached to a field of type `Array[item]`."""
    return np.zeros(count, np.dtype(_c_type(item)))


def _c_type(kind: Any) -> Any:
    if get_origin(kind) is Array:
        return _Span
    return _SCALARS[kind][0] if kind in _SCALARS else kind


class _Pointer(types.Type):
    """numba's type for a record, and for an array of records or scalars."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Pointer({item.__name__ if isinstance(item, type) else get_args(item)})")


register_model(_Pointer)(models.OpaqueModel)


def _seen_as(kind: Any) -> Any:
    if get_origin(kind) is Array:
        return _Pointer(*get_args(kind))
    return _SCALARS[kind][2] if kind in _SCALARS else _Pointer(kind)


def _span(builder: Any, address: Any) -> tuple[Any, Any]:
    """The start and the length in the `_Span` at `address`."""
    length_at = builder.gep(address, [cgutils.intp_t(_Span.length.offset)], inbounds=True)
    return (
        builder.load(builder.bitcast(address, cgutils.voidptr_t.as_pointer())),
        builder.load(builder.bitcast(length_at, cgutils.intp_t.as_pointer())),
    )


def _start(builder: Any, array: Any) -> Any:
    return _span(builder, array)[0] if CHECKS_BOUNDS else array


def _load(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    if get_origin(kind) is Array:
        return address if CHECKS_BOUNDS else _span(builder, address)[0]
    if kind not in _SCALARS:
        return address
    _, stored, seen = _SCALARS[kind]
    value = builder.load(builder.bitcast(address, context.get_value_type(stored).as_pointer()))
    return context.cast(builder, value, stored, seen)


def _store(context: Any, builder: Any, address: Any, kind: Any, value: Any) -> None:
    if kind in _SCALARS:
        _, stored, seen = _SCALARS[kind]
        value = context.cast(builder, value, seen, stored)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()))
    else:
        cgutils.raw_memcpy(builder, address, value, cgutils.intp_t(ctypes.sizeof(kind)), 1)


def _field(builder: Any, pointer: _Pointer, value: Any, name: str) -> tuple[Any, Any]:
    offset = cgutils.intp_t(getattr(pointer.item, name).offset)
    return builder.gep(value, [offset], inbounds=True), pointer.item.__annotations__[name]


def _element(
    context: Any, builder: Any, pointer: _Pointer, array: Any, index: Any
) -> tuple[Any, Any]:
    if CHECKS_BOUNDS:
        outside = builder.icmp_unsigned(">=", index, _span(builder, array)[1])
        with cgutils.if_unlikely(builder, outside):
            message = f"an index is outside a {pointer}, in {context.fndesc.qualname}"
            context.call_conv.return_user_exc(builder, IndexError, (message,))
    offset = builder.mul(index, index.type(ctypes.sizeof(_c_type(pointer.item))))
    return builder.gep(_start(builder, array), [offset], inbounds=True), pointer.item


@infer_getattr
class _FieldTyping(AttributeTemplate):
    """Types every field at once, where `overload_attribute` compiles a function for each."""

    key = _Pointer

    def generic_resolve(self, pointer: _Pointer, name: str) -> Any:  # type: ignore[override]
        return _seen_as(pointer.item.__annotations__[name])


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    def signature(array: Any, index: Any) -> Any:
        return _seen_as(array.item)(array, types.int64) if isinstance(array, _Pointer) else None

    return signature


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    def signature(array: Any, index: Any, value: Any) -> Any:
        if not isinstance(array, _Pointer):
            return None
        return types.none(array, types.int64, _seen_as(array.item))

    return signature


@lower_getattr_generic(_Pointer)
def _read_field(context: Any, builder: Any, pointer: _Pointer, value: Any, name: str) -> Any:
    return _load(context, builder, *_field(builder, pointer, value, name))


@lower_setattr_generic(_Pointer)
def _write_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    address, kind = _field(builder, signature.args[0], args[0], name)
    value = context.cast(builder, args[1], signature.args[1], _seen_as(kind))
    _store(context, builder, address, kind, value)


@lower_builtin(operator.getitem, _Pointer, types.Integer)
def _read_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _load(context, builder, *_element(context, builder, signature.args[0], *args))


@lower_builtin(operator.setitem, _Pointer, types.Integer, types.Any)
def _write_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, kind = _element(context, builder, signature.args[0], args[0], args[1])
    _store(context, builder, address, kind, args[2])
    return context.get_dummy_value()


def finder(cls: type[Item]) -> Callable[[int], Item]:
    """A compiled function from an address to the record of type `cls` that lies there."""

    @intrinsic
    def find(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], cgutils.voidptr_t)

        return _Pointer(cls)(types.int64), generate

    return find  # type: ignore[return-value]


def caller(result: Any) -> Callable[..., Any]:
    """A compiled function that calls `result f(data, nodes, starts, kinds, count)` by address."""

    @intrinsic
    def call(
        typing_context: Any, address: Any, data: Any, nodes: Any, starts: Any, kinds: Any, n: Any
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            arrays = [_start(builder, array) for array in args[2:5]]
            values = [builder.inttoptr(args[1], cgutils.voidptr_t), *arrays, args[5]]
            returned = context.get_value_type(signature.return_type)
            prototype = ir.FunctionType(returned, [value.type for value in values])
            return builder.call(builder.inttoptr(args[0], prototype.as_pointer()), values)

        long = types.int64
        return _seen_as(result)(long, long, nodes, starts, kinds, long), generate

    return call
