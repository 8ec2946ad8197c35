"""A spec's guide, as a task of the engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, get_args

from masksynth.errors import InputError
from masksynth.evolution import strategies
from masksynth.evolution.engine import Engine
from masksynth.evolution.prompts import Prompts
from masksynth.evolution.settings import Method
from masksynth.evolution.task import Candidate, NoCode, Task, Variation
from masksynth.guides import samples
from masksynth.guides.assessing import Assessor
from masksynth.guides.control import weighted_sum
from masksynth.guides.parameters import parameters_of
from masksynth.guides.prompts import TEMPLATES, guide_prompts
from masksynth.guides.results import GUIDE_RESULTS
from masksynth.guides.samples import Purpose
from masksynth.guides.scoring import Scorer
from masksynth.guides.tuning import tuned
from masksynth.guides.verdict import GuideVerdict
from masksynth.masks.accepted import search_once
from masksynth.masks.judge import Verdict
from masksynth.masks.source import extract_code
from masksynth.masks.task import MaskTask, SharedLabels
from masksynth.specs import Spec
from urs_core.decoding.guide import GUIDE

_FIRST_TUNINGS, _QUERIES_PER_TUNING = 3, 3


class GuideTask(Task[GuideVerdict]):
    """The frozen URS scores a guide, under an accepted `mask`.

    Without one, search looks for it if it `may_search`, and then the model on the run's budget.
    `labels` are a comparison's, for one seed.
    """

    results = GUIDE_RESULTS
    templates = TEMPLATES
    defaults: ClassVar[Mapping[str, Any]] = {"max_queries": 12, "strategy": "refine"}
    open_ended = True

    def __init__(
        self,
        spec: Spec,
        device: str = "auto",
        labels: SharedLabels | None = None,
        mask: str | None = None,
        may_search: bool = True,
    ) -> None:
        self.name, self.description = spec.name, spec.description
        self._spec, self._device, self._labels = spec, device, labels or SharedLabels()
        self.mask, self._may_search = mask, may_search
        self.mask_verdict: Verdict | None = None  # if the model wrote it
        self._tuned: set[str] = set()
        self._tunings = 0

    def prompts(self, method: Method) -> Prompts:
        return guide_prompts(self._spec, method.work, method.templates)

    @contextmanager
    def started(self, seed: int, method: Method) -> Iterator[None]:
        self._seed, self._method = seed, method
        if self.mask is None and self._may_search:
            self.mask = self._labels.get("searched mask", lambda: search_once(self._spec))
        self.scorer = Scorer(self._spec, "", method.work, seed, self._device, self._labels)
        for purpose in get_args(Purpose):  # a spec that has no references costs no query
            self.scorer.sample(purpose)
        yield

    def prepare(self, engine: Engine) -> None:
        if self.mask is None:
            task = MaskTask(self._spec, self._device, self._labels)
            method = Method(**self._method.model_dump(include={"prompt", "repair", "feedback"}))
            with task.started(self._seed, method):
                found = engine.obtain(task, method, strategies.eoh)
            self.mask, self.mask_verdict = found.code, found.verdict
        self.scorer.mask = self.mask
        self._assessor = Assessor(self.scorer)

    def read(self, reply: str) -> str:
        if (code := extract_code(reply, name=GUIDE)) is None:
            raise NoCode(f"the reply does not define {GUIDE}")
        return code

    def evaluate(self, code: str) -> GuideVerdict:
        return self._assessor.assess(code, is_tuned=code in self._tuned)

    def improve(
        self, candidate: Candidate[GuideVerdict], others: Sequence[Candidate[GuideVerdict]]
    ) -> Variation | None:
        """Tuning takes ten times as long as scoring, so only some of the best so far get it."""
        is_due = self._tunings < max(_FIRST_TUNINGS, (candidate.query or 0) // _QUERIES_PER_TUNING)
        if self._method.tuning and is_due and self._assessor.leads_the_untuned(candidate.verdict):
            self._tunings += bool(parameters_of(candidate.code))
            return self._tuning_of(candidate, samples.SIZES.tuning_trials)
        return None

    def own_strategies(self) -> dict[str, Callable[[Engine], None]]:
        return {"search": self._weighted_sum}

    def to_data(self) -> dict[str, Any]:
        return self._spec.to_data() | {"mask": self.mask}

    def check_same_as(self, data: dict[str, Any]) -> None:
        MaskTask(self._spec).check_same_as(data)
        if Spec.from_data(data).priced_fingerprint != self._spec.priced_fingerprint:
            raise InputError(
                f"{self._spec.source}: has another cost than the run to resume; "
                "choose another --out"
            )
        if self.mask not in (None, data.get("mask")):
            raise InputError("the run to resume had another mask; leave out --mask")

    def _tuning_of(self, candidate: Candidate[GuideVerdict], trials: int) -> Variation | None:
        code = tuned(candidate.code, self.scorer.rough_gap, trials, self._seed + candidate.number)
        if code is None:
            return None
        self._tuned.add(code)
        return Variation(code, "tuning", "tuning", (candidate.number,))

    def _weighted_sum(self, engine: Engine) -> None:
        code = weighted_sum(self._spec, self._method.work)
        first = engine.submit(code, found_by="search", operator="search")
        trials = _FIRST_TUNINGS * samples.SIZES.tuning_trials  # as many as a model's run may get
        if self._method.tuning and (variation := self._tuning_of(first, trials)):
            engine.submit(**vars(variation))
