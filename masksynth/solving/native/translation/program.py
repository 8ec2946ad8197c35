"""A whole checker as an LLVM module, with the entry points that others call."""

from dataclasses import dataclass
from typing import Any

from masksynth.solving.native import layout
from masksynth.solving.native.assembly import Assembly
from masksynth.solving.native.refusal import Place
from masksynth.solving.native.translation.statements import Statements
from masksynth.solving.native.translation.values import Constant, Value, WholeInstance
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance

_ARGUMENTS = "i64 %data, i64 %nodes, i64 %starts, i64 %vehicles, i64 %count"
_ROUTES = ("%nodes", "%starts", "%vehicles")
_STACK = [
    f"%stack = alloca [{layout.STACK_BYTES // 8} x i64]",
    "%context = ptrtoint ptr %stack to i64",
]
# `traced` gives -1 - n for an error at place n.
_CHECK = f"""define i64 @check({_ARGUMENTS}) nounwind {{
%result = call i64 @traced({_ARGUMENTS})
%failed = icmp slt i64 %result, 0
%violations = select i1 %failed, i64 -1, i64 %result
ret i64 %violations
}}"""


@dataclass(frozen=True)
class Program:
    text: str
    entries: list[Any]  # the objects to lay out at the data address
    places: list[Place]
    start: Place  # of the checker's `def`
    precomputed: bool


def translate(code: UserCode, instance: Instance, precompute: bool) -> Program:
    translator = Statements(code, instance, precompute)
    assembly = translator.code
    line = getattr(getattr(code.function, "__code__", None), "co_firstlineno", 1)
    start = translator.frame.place = Place(code.file_name, line)
    for each in _STACK:
        assembly.write(each)
    translator.runtime("begin")
    arguments: list[Value] = [
        WholeInstance(),
        translator.runtime("read_routes", *_ROUTES, "%count"),
    ]
    result = translator.call(Constant(code.function), arguments, {})
    _finish(assembly, translator.runtime("count_violations", result))

    places = []
    for (place, handler), label in translator.error_paths.items():
        places.append(place)
        assembly.leave("unreachable", label)
        assembly.store(translator.place_slot, -len(places))
        assembly.jump(handler)
    assembly.leave("unreachable", translator.failed)
    _finish(assembly, assembly.load(translator.place_slot))
    traced = assembly.definition(f"i64 @traced({_ARGUMENTS}) nounwind noinline")
    return Program(f"{traced}\n{_CHECK}", translator.entries, places, start, translator.precomputed)


def _finish(assembly: Assembly, result: str) -> None:
    end = assembly.label()
    assembly.call("release", [], end)
    assembly.enter(end)
    assembly.leave(f"ret i64 {result}")
