"""Writing one function, with its arguments, variables and loops, and compiling it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import llvmlite.binding as llvm
import torch
from llvmlite import ir

from urs_core.policies.simd.calls import ENTRY, packed, target_machine
from urs_core.policies.simd.values import BITS, BYTE, FLOAT, INDEX, LANES, Array, Value, lanes_of

_ELEMENTS = {torch.float32: FLOAT, torch.bool: BYTE, torch.int64: INDEX}


class Variable:
    """A value that a loop or a branch may replace."""

    def __init__(self, code: ir.IRBuilder, initial: Value):
        self._code = code
        with code.goto_entry_block():
            self._place = code.alloca(initial.raw.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self._code, self._code.load(self._place))

    @value.setter
    def value(self, value: Value) -> None:
        self._code.store(value.raw, self._place)


class Function:
    """A function that is being written. Its arguments are tensors and integers, by name.

    `features` names the CPU's instruction sets, if not this one's.
    """

    def __init__(self, features: str | None = None):
        self._cpu = llvm.get_host_cpu_name() if features is None else ""
        self._features = llvm.get_host_cpu_features().flatten() if features is None else features
        # How many sums of LANES floats fit in registers, beside their operands.
        self.sums_at_once = 20 if "+avx512f" in self._features else 5
        signature = ir.FunctionType(ir.VoidType(), [INDEX.as_pointer()])
        function = ir.Function(ir.Module(), signature, "part")
        self._code = ir.IRBuilder(function.append_basic_block())
        body = function.append_basic_block()
        self._code.branch(body)
        self._code.position_at_end(body)
        self._words = Array(self._code, function.args[0])
        self._arguments: dict[str, str] = {}

    def integer(self, name: str) -> Value:
        """An integer argument."""
        return self._word(name, None)

    def tensor(self, name: str, dtype: torch.dtype = torch.float32) -> Array:
        """A tensor argument, flattened."""
        pointer = self._code.inttoptr(self._word(name, dtype).raw, _ELEMENTS[dtype].as_pointer())
        return Array(self._code, pointer)

    def _word(self, name: str, dtype: torch.dtype | None) -> Value:
        self._arguments[name] = str(dtype or "int")
        return self._words[list(self._arguments).index(name)]

    def scratch(self, size: int, element: ir.Type = FLOAT) -> Array:
        """Memory of its own, which starts as zeros."""
        with self._code.goto_entry_block():
            memory = self._code.alloca(element, INDEX(size))
            memory.align = 4 * LANES
            start = self._code.bitcast(memory, BYTE.as_pointer())
            clear = self._code.module.declare_intrinsic("llvm.memset", [start.type, INDEX])
            byte_count = INDEX(size * (4 if element == FLOAT else element.width // 8))
            self._code.call(clear, [start, BYTE(0), byte_count, ir.IntType(1)(0)])
        return Array(self._code, memory)

    def index(self, number: int) -> Value:
        return Value(self._code, INDEX(number))

    def floats(self, number: float) -> Value:
        """A constant in every lane."""
        return Value(self._code, lanes_of(FLOAT)([float(number)] * LANES))

    def lane_numbers(self, first: Value | None = None) -> Value:
        """0 to LANES − 1 as 32-bit integers, or as many from the index `first` on."""
        numbers = Value(self._code, lanes_of(BITS)(list(range(LANES))))
        return numbers if first is None else numbers + first.to(BITS, "trunc")

    def variable(self, initial: Value) -> Variable:
        return Variable(self._code, initial)

    def when(self, flag: Value) -> AbstractContextManager[None]:
        return self._code.if_then(flag.raw)

    def loop(self, stop: Value | int, step: int = 1, start: Value | int = 0) -> Iterator[Value]:
        """As `range`. It yields once, since the body is written once."""
        code = self._code
        counter = self.variable(start if isinstance(start, Value) else self.index(start))
        test, body, after = (code.append_basic_block() for _ in range(3))
        code.branch(test)
        code.position_at_end(test)
        code.cbranch((counter.value < stop).raw, body, after)
        code.position_at_end(body)
        yield counter.value
        counter.value += step
        code.branch(test)
        code.position_at_end(after)

    def machine_code(self) -> bytes:
        """The finished function, for `Compiled`."""
        self._code.ret_void()
        machine = target_machine(self._cpu, self._features)
        module = llvm.parse_assembly(f"{self._code.module}{ENTRY}", llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        # The code is vectorised already, so it needs little but its variables put in registers.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        return packed(self._arguments, machine.emit_object(module))
