"""A whole checker or cost as an LLVM module, with the entry points that others call."""

from dataclasses import dataclass
from typing import Any

from masksynth.compiler import layout
from masksynth.compiler.assembly import Assembly
from masksynth.compiler.refusal import NotCompilable, Place
from masksynth.compiler.stand_ins import days
from masksynth.compiler.translation.relaying import relay_text
from masksynth.compiler.translation.statements import Statements
from masksynth.compiler.translation.values import (
    Constant,
    Datum,
    Stream,
    Value,
    WholeInstance,
    Word,
)
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, listed_kinds

_ARGUMENTS = "i64 %data, i64 %nodes, i64 %starts, i64 %vehicles, i64 %count"
# `traced` gives the result's bits, and the number of a failure: twice that of its place, and one
# more if it is an error that Python would raise. With no failure, it gives ~ the graded answer.
_WRAPPERS = f"""define i64 @failure({_ARGUMENTS}) nounwind {{
%outcome = call {{i64, i64}} @traced({_ARGUMENTS})
%place = extractvalue {{i64, i64}} %outcome, 1
ret i64 %place
}}
define TYPE @entry({_ARGUMENTS}) nounwind {{
%outcome = call {{i64, i64}} @traced({_ARGUMENTS})
%bits = extractvalue {{i64, i64}} %outcome, 0
%result = bitcast i64 %bits to TYPE
ret TYPE %result
}}"""
_FAILED = -1  # as a double, these bits are a NaN


@dataclass(frozen=True)
class Program:
    text: str
    entries: list[Any]  # the objects to lay out at the data address
    places: list[Place]
    start: Place  # of the function's `def`
    precomputed: bool
    sites: int  # tests that have a branch distance


def translate(
    code: UserCode,
    instance: Instance,
    precompute: bool,
    cost: bool = False,
    timing: Instance | None = None,
) -> Program:
    """Translate `check(instance, routes)`, or with `cost` the sum of `cost(instance, route)`.

    With `timing`, the routes have the times that follow from it.
    """
    function = code.function
    translator = Statements(code, instance, precompute, graded=not cost)
    assembly = translator.code
    line = getattr(getattr(function, "__code__", None), "co_firstlineno", 1)
    start = translator.frame.place = Place(code.file_name, line)
    assembly.write(f"%stack = alloca [{layout.STACK_BYTES // 8} x i64]")
    assembly.write("%context = ptrtoint ptr %stack to i64")
    translator.runtime("begin", int(translator.sources.with_numpy))
    routes = translator.runtime("read_routes", "%nodes", "%starts", "%vehicles", "%count")
    try:
        if timing is not None:
            routes = translator.word(
                translator.call(Constant(days.timed_trips_of), [routes, Datum(timing)], {})
            )
        elif any(kind.get("max_trips", 1) > 1 for kind in listed_kinds(instance)):
            routes = translator.word(translator.call(Constant(days.trips_of), [routes], {}))
        translator.distances.mark_given(routes)
        outcome = (_total_cost if cost else _violations)(translator, Constant(function), routes)
    except (TypeError, ValueError, AttributeError, RecursionError) as error:  # from its constants
        raise NotCompilable(translator.frame.place, f"{type(error).__name__}: {error}") from error
    _finish(assembly, *outcome)

    places: list[Place] = []
    for (place, handler), label in translator.error_paths.items():
        assembly.leave("unreachable", label)
        assembly.store(translator.place_slot, len(places))
        assembly.jump(handler)
        places.append(place)
    assembly.leave("unreachable", translator.failed)
    assembly.enter(known := assembly.label())
    is_raised = assembly.compare("ne", assembly.call("last_error", [], known), 0)
    twice = assembly.value(f"shl i64 {assembly.load(translator.place_slot)}, 1")
    _finish(assembly, _FAILED, assembly.value(f"or i64 {twice}, {is_raised}"))
    traced = assembly.definition(f"internal {{i64, i64}} @traced({_ARGUMENTS}) nounwind noinline")
    wrappers = _WRAPPERS.replace("TYPE", "double" if cost else "i64")
    text = f"{traced}\n{wrappers}\n{relay_text(cost)}"
    sites = translator.distances.sites
    return Program(text, translator.entries, places, start, translator.precomputed, sites)


def _violations(translator: Statements, check: Value, routes: Word) -> tuple[Word, Word]:
    result = translator.call(check, [WholeInstance(), routes], {})
    if isinstance(result, Stream) and not result.reusable:
        result = translator.call(Constant(list), [result], {})
    count = translator.runtime("count_violations", word := translator.word(result))
    answer = translator.runtime("graded_answer", word, count)
    return count, translator.code.value(f"xor i64 {answer}, -1")


def _total_cost(translator: Statements, cost: Value, routes: Word) -> tuple[Word, Word]:
    assembly = translator.code
    total = assembly.slot()

    def add(route: Value) -> None:
        each = translator.call(cost, [WholeInstance(), route], {})
        assembly.store(total, translator.runtime("add_cost", assembly.load(total), each))

    translator.iterate(routes, add)
    return assembly.load(total), "-1"


def _finish(assembly: Assembly, result: Word | int, place: Word | int) -> None:
    end = assembly.label()
    assembly.call("release", [], end)
    assembly.enter(end)
    half = assembly.value(f"insertvalue {{i64, i64}} zeroinitializer, i64 {result}, 0")
    whole = assembly.value(f"insertvalue {{i64, i64}} {half}, i64 {place}, 1")
    assembly.leave(f"ret {{i64, i64}} {whole}")
