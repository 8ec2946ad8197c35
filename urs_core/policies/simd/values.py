"""Numbers and arrays of a function that is being written."""

from typing import TypeAlias

from llvmlite import ir

LANES = 16
FLOAT, BYTE, BITS, INDEX = ir.FloatType(), ir.IntType(8), ir.IntType(32), ir.IntType(64)

Operand: TypeAlias = "Value | float"


def lanes_of(element: ir.Type) -> ir.Type:
    return ir.VectorType(element, LANES)


class Value:
    """A float, an integer or a flag, or LANES of them. One alone stands for every lane."""

    def __init__(self, code: ir.IRBuilder, raw: ir.Value):
        self.code, self.raw = code, raw
        self.has_lanes = isinstance(raw.type, ir.VectorType)
        self.element = raw.type.element if self.has_lanes else raw.type

    def like(self, number: float) -> "Value":
        """A constant of this type."""
        number = float(number) if self.element == FLOAT else number
        return Value(self.code, self.raw.type([number] * LANES if self.has_lanes else number))

    def in_every_lane(self) -> "Value":
        if self.has_lanes:
            return self
        first = self.code.insert_element(lanes_of(self.element)(ir.Undefined), self.raw, BITS(0))
        return Value(self.code, first).shuffled([0] * LANES)

    def shuffled(self, order: list[int]) -> "Value":
        raw = self.code.shuffle_vector(self.raw, self.raw, lanes_of(BITS)(order))
        return Value(self.code, raw)

    def lane(self, number: int) -> "Value":
        return Value(self.code, self.code.extract_element(self.raw, BITS(number)))

    def to(self, element: ir.Type, instruction: str) -> "Value":
        """Converted by one of LLVM's casts, such as `bitcast` or `sitofp`."""
        kind = lanes_of(element) if self.has_lanes else element
        return Value(self.code, getattr(self.code, instruction)(self.raw, kind))

    def as_float(self) -> "Value":
        """An integer as a float, or a flag as 0 or 1."""
        return self.to(FLOAT, "uitofp" if self.element.width == 1 else "sitofp")

    def alike(self, other: Operand) -> tuple[ir.Value, ir.Value]:
        """This and the other, in one type."""
        other = other if isinstance(other, Value) else self.like(other)
        if self.has_lanes or other.has_lanes:
            return self.in_every_lane().raw, other.in_every_lane().raw
        return self.raw, other.raw

    def _apply(self, instruction: str, other: Operand) -> "Value":
        if self.element == FLOAT:  # `contract` allows fused multiply-adds
            raw = getattr(self.code, f"f{instruction}")(*self.alike(other), flags=("contract",))
        else:
            raw = getattr(self.code, instruction)(*self.alike(other))
        return Value(self.code, raw)

    def _compare(self, sign: str, other: Operand) -> "Value":
        compare = self.code.fcmp_ordered if self.element == FLOAT else self.code.icmp_signed
        return Value(self.code, compare(sign, *self.alike(other)))

    def __add__(self, other: Operand) -> "Value":
        return self._apply("add", other)

    def __mul__(self, other: Operand) -> "Value":
        return self._apply("mul", other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> "Value":
        return self._apply("sub", other)

    def __rsub__(self, other: float) -> "Value":
        return self.like(other) - self

    def __truediv__(self, other: Operand) -> "Value":
        return self._apply("div", other)

    def __rtruediv__(self, other: float) -> "Value":
        return self.like(other) / self

    def __floordiv__(self, other: Operand) -> "Value":
        return self._apply("sdiv", other)

    def __and__(self, other: Operand) -> "Value":
        return self._apply("and_", other)

    def __or__(self, other: Operand) -> "Value":
        return self._apply("or_", other)

    def __lshift__(self, other: int) -> "Value":
        return self._apply("shl", other)

    def __rshift__(self, other: int) -> "Value":
        return self._apply("ashr", other)

    def __lt__(self, other: Operand) -> "Value":
        return self._compare("<", other)

    def __gt__(self, other: Operand) -> "Value":
        return self._compare(">", other)

    def equals(self, other: Operand) -> "Value":
        return self._compare("==", other)

    def differs(self, other: Operand) -> "Value":
        return self._compare("!=", other)

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the function runs; use `where` or `when`")

    def where(self, flag: "Value", otherwise: Operand) -> "Value":
        """This where the flag is set, and else the other."""
        own = self.in_every_lane() if flag.has_lanes else self
        return Value(self.code, self.code.select(flag.raw, *own.alike(otherwise)))

    def at_least(self, bound: Operand) -> "Value":
        return self.where(self > bound, bound)

    def at_most(self, bound: Operand) -> "Value":
        return self.where(self < bound, bound)

    def within(self, low: Operand, high: Operand) -> "Value":
        return self.at_least(low).at_most(high)


class Array:
    """Flat memory. Nothing checks its bounds."""

    def __init__(self, code: ir.IRBuilder, pointer: ir.Value):
        self._code, self.pointer = code, pointer

    def __add__(self, offset: Value | int) -> "Array":
        """The part from `offset` on."""
        raw = offset.raw if isinstance(offset, Value) else INDEX(offset)
        return Array(self._code, self._code.gep(self.pointer, [raw]))

    def __getitem__(self, place: Value | int) -> Value:
        return Value(self._code, self._code.load((self + place).pointer))

    def lanes(self, place: Value | int = 0) -> Value:
        """LANES elements in a row."""
        pointer = self._typed(place, lanes_of(self.pointer.type.pointee))
        return Value(self._code, self._code.load(pointer, align=1))

    def gather(self, places: list[Value]) -> Value:
        """One element for each lane. Lanes beyond the places repeat the first."""
        raw = self[places[0]].in_every_lane().raw
        for lane, place in enumerate(places[1:], 1):
            raw = self._code.insert_element(raw, self[place].raw, BITS(lane))
        return Value(self._code, raw)

    def __setitem__(self, place: Value | int, value: Value) -> None:
        self._code.store(value.raw, self._typed(place, value.raw.type), align=1)

    def add(self, place: Value | int, value: Value) -> None:
        self[place] = value + (self.lanes(place) if value.has_lanes else self[place])

    def fill_from(self, source: "Array", byte_count: Value) -> None:
        ends = [array._typed(0, BYTE) for array in (self, source)]
        copy = self._code.module.declare_intrinsic("llvm.memcpy", [*(e.type for e in ends), INDEX])
        self._code.call(copy, [*ends, byte_count.raw, ir.IntType(1)(0)])

    def _typed(self, place: Value | int, kind: ir.Type) -> ir.Value:
        return self._code.bitcast((self + place).pointer, kind.as_pointer())
