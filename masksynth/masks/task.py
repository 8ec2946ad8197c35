"""A spec's mask, as a task of the engine."""

import functools
import importlib
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError
from masksynth.evolution import clock
from masksynth.evolution.engine import Engine
from masksynth.evolution.settings import Method
from masksynth.evolution.task import Candidate, NoCode, Task, Variation
from masksynth.masks.control import RandomControl
from masksynth.masks.judge import Judge, LabelStore, Verdict
from masksynth.masks.judge.label_store import Kept
from masksynth.masks.prompts import TEMPLATES, MaskPrompts
from masksynth.masks.repair import repair
from masksynth.masks.results import MASK_RESULTS
from masksynth.masks.rules.strategy import rule_by_rule
from masksynth.masks.search import search_mask
from masksynth.masks.source import extract_code
from masksynth.sandbox import Sandbox
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.specs import Spec
from urs_core.weights import load_policy

_WARMING = threading.Lock()


class SharedLabels(LabelStore):
    """A comparison's labels. The clock of a run that makes them or waits for them stands still."""

    def get(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        with clock.stopped():
            return super().get(key, make)


class MaskTask(Task[Verdict]):
    """The judge evaluates a mask, in a sandbox. `labels` are a comparison's, for one seed."""

    results = MASK_RESULTS
    templates = TEMPLATES

    def __init__(
        self, spec: Spec, device: str = "auto", labels: SharedLabels | None = None
    ) -> None:
        self.name, self.description = spec.name, spec.description
        self._spec, self._device, self._labels = spec, device, labels
        self._judged = 0

    def prompts(self, method: Method) -> MaskPrompts:
        self._prompts = MaskPrompts(self._spec, method.templates, method.prompt, method.score)
        return self._prompts

    @contextmanager
    def started(self, seed: int, method: Method) -> Iterator[None]:
        with Sandbox() as sandbox:
            self._sandbox, self._repairs = sandbox, method.repair
            self._judge = Judge(
                self._spec,
                sandbox,
                seed,
                self._device,
                urs_score=method.score == "urs",
                store=self._labels,
            )
            self._judge.diagnose()
            if self._labels is not None:  # else the first model of a comparison would pay for all
                _warm_up(sandbox, self._device)
            yield

    def read(self, reply: str) -> str:
        code = extract_code(reply, list(self._spec.problem.arguments))
        if code is None:
            raise NoCode(f"the reply does not define {FUNCTION_NAME}")
        return code

    def evaluate(self, code: str) -> Verdict:
        self._judged += 1
        self._prompts.note_failures(self._judged)
        return self._judge.judge(code)

    def improve(
        self, candidate: Candidate[Verdict], others: Sequence[Candidate[Verdict]]
    ) -> Variation | None:
        if not self._repairs:
            return None
        return repair(candidate, others, self._spec.problem, self._judge, self._sandbox)

    def own_strategies(self) -> dict[str, Callable[[Engine], None]]:
        return {"rules": self._rule_by_rule, "search": self._search}

    def control(self, seed: int) -> RandomControl:
        return RandomControl(self._spec, seed)

    def to_data(self) -> dict[str, Any]:
        return self._spec.to_data()

    def check_same_as(self, data: dict[str, Any]) -> None:
        if not self._spec.is_stored_as(data):
            raise InputError(
                f"{self._spec.source}: differs from the spec of the run to resume "
                f"({Spec.from_data(data).name}); choose another --out. "
                "--llm replay:FOLDER judges that run's replies against this spec"
            )

    def _rule_by_rule(self, engine: Engine) -> None:
        rule_by_rule(engine, self._spec, self._judge)

    def _search(self, engine: Engine) -> None:
        """Submit the accepted mask, or the nearest miss so that its counterexample is shown."""
        found = search_mask(self._spec, self._judge)
        engine.submit(found.code, found_by="search", operator="search", verdict=found.verdict)


def _warm_up(sandbox: Sandbox, device: str) -> None:
    """Do what only a process's first run would have to: imports, weights, the sandbox's server."""
    with _WARMING:
        _start_hypothesis()
        load_policy("urs", chosen_device(device))
        _ = sandbox.missing  # asks a worker, and so waits until the server is up


@functools.cache
def _start_hypothesis() -> None:
    """Its first test in a process collects all garbage, which is slow with torch loaded."""
    from hypothesis import HealthCheck, given, settings, strategies

    importlib.import_module("masksynth.masks.judge.properties")
    once = settings(
        max_examples=1, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    once(given(strategies.none())(lambda value: None))()
