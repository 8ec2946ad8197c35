"""Compiled code as the search calls it, with Python behind it and checking on it."""

import math
import random
import threading
import time
from collections import Counter

import numpy as np

from masksynth.compiler.compiled import NativeFunction, is_same
from masksynth.compiler.translation import relaying
from masksynth.formats.text import quoted
from urs_core.improve.model import Model, Plan
from urs_core.improve.plans import label_of
from urs_core.improve.rules import PROHIBITIVE, RAISED, Callback, PythonFunction
from urs_core.instances.plain import Route, Routes

SAMPLING_SHARE = 0.02  # of one thread's time goes on asking Python about compiled answers
SAVED_SECONDS = 1.0  # that share of this much time may be spent at once
CALLBACK_SECONDS = 1e-4  # for getting to Python and back
CONFIRMATIONS = 100  # that Python raises the error of a line too, before that is only sampled
_ALL = 2**64 - 1


class Relay:
    """A checker or a cost for the search. Python answers wherever compiled code gives up.

    Python is also asked about a sample of the refusals, or of the costs. From the first
    disagreement on, it answers every call.

    Args:
        seconds_each: What a call takes in Python.

    Attributes:
        disagreement: In words, once there has been one.
    """

    def __init__(
        self, native: NativeFunction, python: PythonFunction, model: Model, seconds_each: float
    ) -> None:
        self.disagreement: str | None = None
        self._native, self._python, self._model = native, python, model
        self._lock, self._chance = threading.Lock(), random.Random(0)
        self._rested = time.monotonic() - SAVED_SECONDS + seconds_each / SAMPLING_SHARE
        self._raised = PROHIBITIVE if native.is_cost else RAISED
        self._confirmed, self._doubted = Counter[int](), set[int]()
        self._trusted = np.zeros(native.failures, np.int64)
        self._callback = Callback(self._passed_on, native.is_cost)
        self._words = words = np.zeros(relaying.WORDS, np.uint64)
        words[relaying.DATA], words[relaying.SHARE] = native.data_address, _ALL
        words[relaying.CALLBACK] = self._callback.function_address
        words[relaying.TRUSTED] = self._trusted.ctypes.data
        words[relaying.RAISED] = np.array(self._raised).view(np.uint64)
        self.function_address, self.data_address = native.relay_address, words.ctypes.data

    def answer(self, plan: Plan) -> float:
        found = self._compiled(plan)
        if found is None:
            return self._ask_instead(plan)
        is_sampled = (found or self._native.is_cost) and time.monotonic() >= self._rested
        return self._compared(plan, found) if is_sampled else found

    def compare(self, plan: Plan) -> None:
        """Ask both, whatever the time."""
        if (found := self._compiled(plan)) is not None:
            self._compared(plan, found)

    def _passed_on(self, plan: Plan) -> float:
        """Machine code's share of calls to pass on is kept near what Python has time for."""
        found = self._compiled(plan)
        if found is None:
            return self._ask_instead(plan)
        is_due, share = time.monotonic() >= self._rested, int(self._words[relaying.SHARE])
        self._words[relaying.SHARE] = min(2 * share + 1, _ALL) if is_due else share // 2
        self._words[relaying.SALT] = self._chance.getrandbits(64)
        answer = self._compared(plan, found) if is_due else found
        is_refusal = found > 0 and not (self._native.is_cost or self.disagreement)
        return self._native.graded(self._days(plan)) if is_refusal else answer

    def _compiled(self, plan: Plan) -> float | None:
        """None where Python must answer."""
        if self.disagreement:
            return None
        days = self._days(plan)
        if not math.isnan(found := self._native.answer(days)):
            return found
        return self._raised if self._trusted[self._native.failure(days)] else None

    def _compared(self, plan: Plan, found: float) -> float:
        began = time.thread_time()
        expected = self._ask(plan)
        rest = (time.thread_time() - began + CALLBACK_SECONDS) / SAMPLING_SHARE
        self._rested = max(self._rested, time.monotonic() - SAVED_SECONDS) + rest
        same = is_same(found, expected) if self._native.is_cost else found * expected > 0
        if same or found == expected:
            return found  # the sample follows the clock, so it must have no bearing on the routes
        routes = quoted([day.nodes for day in plan])
        self.disagreement = self.disagreement or f"compiled code gave another answer on {routes}"
        self._words[relaying.ENDED] = 1
        return expected

    def _ask_instead(self, plan: Plan) -> float:
        """A checker that needs every customer raises in most calls, too often to ask about each."""
        expected = self._ask(plan)
        failure = -1 if self.disagreement else self._native.failure(self._days(plan))
        if failure >= 0 and failure % 2:
            self._confirmed[failure] += 1
            if expected != self._raised:
                self._doubted.add(failure)
            is_sure = self._confirmed[failure] >= CONFIRMATIONS and failure not in self._doubted
            self._trusted[failure] = is_sure
        return expected

    def _ask(self, plan: Plan) -> float:
        with self._lock:
            return self._python.answer(plan)

    def _days(self, plan: Plan) -> Routes:
        return [Route(nodes, label_of(self._model, kind)) for kind, nodes in plan]
