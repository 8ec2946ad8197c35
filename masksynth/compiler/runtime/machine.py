"""The machine's own operations, as LLVM instructions. A `real` is the bits of a double."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., int | None])
INLINE: set[str] = set()


def inline(function: Function) -> Function:
    """Copy this function into its callers, where constant arguments remove most of it."""
    INLINE.add(function.__name__)
    return function


@dataclass(frozen=True)
class Instruction:
    """Lines of LLVM. `{0}` is the first argument, and each line's result is the next number."""

    lines: tuple[str, ...]

    def __call__(self, *words: int) -> int:
        raise TypeError("an instruction runs only in compiled code")


def _lines(*lines: str) -> Instruction:
    return Instruction(lines)


def _on_reals(count: int, operation: str, result: str = "bitcast double {} to i64") -> Instruction:
    casts = [f"bitcast i64 {{{number}}} to double" for number in range(count)]
    return _lines(*casts, operation, result.format(f"{{{2 * count}}}"))


def _arithmetic(name: str) -> Instruction:
    return _on_reals(2, name + " double {2}, {3}")


def _comparison(predicate: str) -> Instruction:
    return _on_reals(2, f"fcmp {predicate} double {{2}}, {{3}}", "zext i1 {} to i64")


DECLARATIONS = [
    "declare ptr @malloc(i64)",
    "declare void @free(ptr)",
    '!0 = !{!"branch_weights", i32 1, i32 2000}',
]


def _from_c(name: str, count: int = 1) -> Instruction:
    DECLARATIONS.append(f"declare double @{name}({', '.join(['double'] * count)})")
    arguments = ", ".join(f"double {{{count + number}}}" for number in range(count))
    return _on_reals(count, f"call double @{name}({arguments})")


context = _lines("add i64 %context, 0")
load = _lines("inttoptr i64 {0} to ptr", "getelementptr i64, ptr {2}, i64 {1}", "load i64, ptr {3}")
load_int32 = _lines(
    "inttoptr i64 {0} to ptr",
    "getelementptr i32, ptr {2}, i64 {1}",
    "load i32, ptr {3}",
    "sext i32 {4} to i64",
)
store = _lines(
    "inttoptr i64 {0} to ptr", "getelementptr i64, ptr {3}, i64 {1}", "store i64 {2}, ptr {4}"
)
malloc = _lines("call ptr @malloc(i64 {0})", "ptrtoint ptr {1} to i64")
free = _lines("inttoptr i64 {0} to ptr", "call void @free(ptr {1})")
below = _lines("icmp ult i64 {0}, {1}", "zext i1 {2} to i64")  # without signs: 0 <= a < b
int_to_real = _lines("sitofp i64 {0} to double", "bitcast double {1} to i64")
real_to_int = _lines("bitcast i64 {0} to double", "fptosi double {1} to i64")

fadd, fsub, fmul, fdiv = map(_arithmetic, ["fadd", "fsub", "fmul", "fdiv"])
feq, flt, fle = map(_comparison, ["oeq", "olt", "ole"])
fabs, floor, ceil, rint, sqrt = (
    _from_c(f"llvm.{name}.f64") for name in ["fabs", "floor", "ceil", "rint", "sqrt"]
)
exp, log, log2, log10, sin, cos, tan, asin, acos, atan = map(
    _from_c, ["exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan"]
)
fpow, fmod, atan2, hypot = (_from_c(name, 2) for name in ["pow", "fmod", "atan2", "hypot"])
fma = _from_c("fma", 3)
