"""What a user asks to compare, from options or an experiment file, and the plan that follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, StrictBool, StrictInt, ValidationInfo, field_validator

from masksynth._util.entry_points import load_registered
from masksynth.errors import InputError
from masksynth.evolution.prompts import with_templates_read
from masksynth.evolution.runs import stored_run
from masksynth.evolution.settings import (
    RunSettings,
    checked_strategy,
    option_name,
    resolve_settings,
    unknown_price,
    validated,
)
from masksynth.experiments.plan import ComparisonPlan, Contender, PlannedSpec, free_name, read_plan
from masksynth.experiments.suite_choice import SuiteOptions, choose_tasks
from masksynth.experiments.task_kinds import kind_named, task_of_kind
from masksynth.formats.text import load_yaml
from masksynth.llm.names import (
    PROVIDER_GROUP,
    REPLAY,
    SEARCH,
    default_llm,
    parse_model,
    provider_of,
)
from masksynth.llm.prices import Dollars
from masksynth.llm.providers.function import AskFunction, function_label
from masksynth.llm.settings import Count, FrozenSettings, SpendLimits
from masksynth.specs import Spec, load_spec
from urs_core.problem.variants import TRAINING_VARIANTS

DEFAULT_SEEDS = 5
MAX_SEEDS = 10_000
ModelEntry = str | AskFunction | Mapping[str, Any]


class _ModelOptions(RunSettings):
    """A run's settings, except that there may be several strategies, and a folder of templates."""

    strategy: Any = "eoh"
    templates: Any = None

    @field_validator("strategy")
    @classmethod
    def _known_strategy(cls, strategy: Any, info: ValidationInfo) -> Any:
        names = strategy if isinstance(strategy, list | tuple) else [strategy]
        if not names or not all(isinstance(name, str) for name in names):
            raise ValueError("give the name of a strategy, or a list of them")
        return [checked_strategy(name, info) for name in names]


class _Entry(_ModelOptions):
    label: str | None = None


class ComparisonOptions(_ModelOptions, SuiteOptions):
    """The settings for every model, and those of the comparison as a whole."""

    task: str | None = None
    seeds: StrictInt | None = Field(default=None, ge=1, le=MAX_SEEDS)
    max_total_queries: Count | None = None
    max_total_tokens: Count | None = None
    max_total_cost: Dollars | None = None


class Execution(FrozenSettings):
    """Where and how a comparison is carried out. Its folder keeps none of this."""

    out: Path | None = None
    resume: StrictBool = False
    jobs: StrictInt | None = Field(default=None, ge=1)
    scheduler: str | None = None
    device: str = "auto"


class _File(ComparisonOptions, Execution):
    models: tuple[_Entry, ...] = ()
    specs: tuple[str, ...] = ()


@dataclass
class Experiment:
    """What the user asked for, without defaults. A model's entry wins over `options`."""

    models: list[dict[str, Any]] = field(default_factory=list)
    specs: list[Spec] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    functions: dict[str, AskFunction] = field(default_factory=dict)  # by label
    execution: dict[str, Any] = field(default_factory=dict)

    def extend(
        self,
        llms: Sequence[ModelEntry],
        specs: Sequence[str | Path | Spec],
        options: Mapping[str, Any],
    ) -> None:
        """Add the command line, whose options win over a file's."""
        options = dict(options)
        given = {name: options.pop(name, None) for name in Execution.model_fields}
        self.execution |= {name: value for name, value in given.items() if value is not None}
        validated(ComparisonOptions, options)
        self.models = [entry | _settings_in(options) for entry in self.models]
        self.models += [self._as_entry(model) for model in llms]
        self.specs += [spec if isinstance(spec, Spec) else load_spec(spec) for spec in specs]
        self.options |= options

    def _as_entry(self, model: ModelEntry) -> dict[str, Any]:
        """`model` as plain data. A function is set aside, and its name takes its place."""
        entry: dict[str, Any] = dict(model) if isinstance(model, Mapping) else {"llm": model}
        if callable(function := entry.get("llm")):
            entry["llm"] = function_label(function)
            self.functions[entry.get("label") or entry["llm"]] = function
        if not isinstance(entry.get("llm"), str):
            raise InputError(
                "llms: give each model as a name such as openai:gpt-4o-mini, as a function, "
                "or as a mapping with one of those under llm"
            )
        return entry


def read_experiment(path: Path) -> Experiment:
    """Read an experiment file. Paths in it are relative to it."""
    data = load_yaml(path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: give keys such as models, specs and seeds")
    if isinstance(data.get("models"), list):
        data["models"] = [
            {"llm": each} if isinstance(each, str) else each for each in data["models"]
        ]
    validated(_File, data, str(path))
    models = data.pop("models", [])
    for entry in [data, *models]:
        if isinstance(entry.get("templates"), str):
            entry["templates"] = path.parent / entry["templates"]
    if "llm" in data or any("llm" not in entry for entry in models):
        raise InputError(f"{path}: models: each entry needs an llm, such as openai:gpt-4o-mini")
    names = data.pop("specs", [])
    specs = [load_spec(path.parent / n if (path.parent / n).is_file() else n) for n in names]
    execution = {name: data.pop(name) for name in Execution.model_fields if name in data}
    if execution.get("out"):
        execution["out"] = path.parent / execution["out"]
    return Experiment(models, specs, data, execution=execution)


def make_plan(experiment: Experiment, earlier: ComparisonPlan | None) -> ComparisonPlan:
    """`earlier`, if any, with the experiment's models, specs and seeds added."""
    plan = earlier.model_copy(deep=True) if earlier else ComparisonPlan()
    options = experiment.options
    models = experiment.models or (
        [] if earlier else [{"llm": options.get("llm") or default_llm()}]
    )
    replayed = [stored for entry in models if (stored := _replayed_plan(entry["llm"]))]
    plan.task = _task(options, models, [*filter(None, [earlier]), *replayed])
    templates = task_of_kind(plan.task).templates
    options, *models = (with_templates_read(each, templates) for each in [options, *models])
    plan.shared |= _settings_in(options)
    totals = {k.replace("_total", ""): v for k, v in options.items() if k.startswith("max_total_")}
    plan.total = SpendLimits.model_validate(plan.total.model_dump() | totals)
    _add_contenders(plan, [each for e in models for each in _expanded(e)], _settings_in(options))
    _add_specs(plan, experiment, replayed)
    seeds = min((stored.seeds for stored in replayed), default=DEFAULT_SEEDS)
    plan.seeds = max(plan.seeds, options.get("seeds") or (0 if earlier else seeds))
    for contender in plan.contenders:
        model = parse_model(contender.settings.llm)
        if model.is_plugin:  # a damaged one is named now, also for a dry run or a cluster
            load_registered(PROVIDER_GROUP, model.provider)
        if model.spends and contender.settings.price is None and plan.total.max_cost is not None:
            raise unknown_price(contender.settings.llm, "--max-total-cost")
    return plan


def _task(
    options: Mapping[str, Any],
    models: Sequence[Mapping[str, Any]],
    stored: Sequence[ComparisonPlan],
) -> str:
    """The kind that is asked for, which must be that of what is resumed or replayed."""
    kind = kind_named(options.get("task") or (stored[0].task if stored else "mask"))
    if other := next((plan.task for plan in stored if plan.task != kind), None):
        raise InputError(f"--task {kind}: the stored comparison is of {other}s; leave out --task")
    for name in ("work", "tuning") if kind == "mask" else ():
        if any(name in given for given in [options, *models]):
            raise InputError(f"{option_name(name)} is for guides; add --task guide")
    return kind


def _replayed_plan(llm: str) -> ComparisonPlan | None:
    model = parse_model(llm)
    return read_plan(Path(model.name)) if model.provider == REPLAY else None


def _settings_in(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in RunSettings.model_fields}


def _add_specs(
    plan: ComparisonPlan, experiment: Experiment, replayed: Sequence[ComparisonPlan]
) -> None:
    """Add those asked for. A new plan otherwise takes those replayed, or the training problems."""
    replayed_suite = replayed[0].suite if replayed else None
    choice, tasks = choose_tasks(experiment.options, plan.suite, replayed_suite, plan.task)
    specs = [*experiment.specs, *tasks]
    plan.suite = choice or plan.suite
    if not (specs or plan.specs) and replayed:
        specs, plan.suite = [planned.spec for planned in replayed[0].specs], replayed_suite
    for spec in specs or ([] if plan.specs else map(load_spec, TRAINING_VARIANTS)):
        _add_spec(plan, spec)


def _expanded(entry: dict[str, Any]) -> list[tuple[dict[str, Any], RunSettings | None]]:
    """Entries, each with the settings that it replays. A stored comparison gives one per model."""
    model = parse_model(entry["llm"])
    if model.provider != REPLAY:
        return [(entry, None)]
    stored = read_plan(Path(model.name))
    if stored is None:
        return [(entry, stored_run(model.name).start.settings)]
    return [
        (
            entry
            | {
                "label": f"{REPLAY}:{contender.label}",
                "llm": f"{REPLAY}:{Path(model.name, 'runs', contender.folder)}",
            },
            contender.settings,
        )
        for contender in stored.contenders
        if provider_of(contender.settings.llm) not in (SEARCH, REPLAY)
    ]


def _add_contenders(
    plan: ComparisonPlan,
    entries: list[tuple[dict[str, Any], RunSettings | None]],
    options: dict[str, Any],
) -> None:
    labels = [entry.get("label") or entry["llm"] for entry, _ in entries]
    if repeated := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(
            f"{repeated}: is named twice; give each a label, in an experiment file "
            'or as {"llm": ..., "label": ...}'
        )
    usual = RunSettings(**task_of_kind(plan.task).defaults, repair=False)
    unnamed = list(dict.fromkeys(c.model for c in plan.contenders if c.model not in labels))
    for label, (entry, replayed) in zip(labels, entries, strict=True):
        given = {name: value for name, value in entry.items() if name != "label"}
        known = _contenders_of(plan, label)
        if not known and (moved := next((m for m in unnamed if _has_moved(m, label)), None)):
            unnamed.remove(moved)
            known = _contenders_of(plan, moved)
        if known:
            _set_model(plan, label, known, options | given, known[0].settings)
        else:
            _set_model(plan, label, [], plan.shared | given, replayed or usual)
    for label in unnamed:
        known = _contenders_of(plan, label)
        _set_model(plan, label, known, options, known[0].settings)


def _contenders_of(plan: ComparisonPlan, label: str) -> list[Contender]:
    return [contender for contender in plan.contenders if contender.model == label]


def _set_model(
    plan: ComparisonPlan,
    label: str,
    known: list[Contender],
    given: Mapping[str, Any],
    inherited: RunSettings,
) -> None:
    """Give a model its settings, with a contender for each of its strategies."""
    given = dict(given)
    named = given.pop("strategy", [])
    strategies = [name.lower() for name in ([named] if isinstance(named, str) else named)]
    strategies = list(dict.fromkeys(strategies))
    if len(strategies) > 1 and not parse_model(given.get("llm", inherited.llm)).is_live:
        strategies = []  # search asks nobody, and a replay's prompts are fixed
    if len(known) == len(strategies) == 1:
        given["strategy"] = strategies[0]  # a change, which is refused once there are replies
    for contender in known:
        contender.settings = resolve_settings(given, contender.settings)
    own = list(known)
    for strategy in strategies or [inherited.strategy]:
        if all(contender.settings.strategy != strategy for contender in own):
            settings = resolve_settings(given | {"strategy": strategy}, inherited)
            name = label.partition("@")[0] + (f" {strategy}" if len(strategies) > 1 else "")
            own.append(
                Contender(label=label, folder=free_name(name, plan.contenders), settings=settings)
            )
            plan.contenders.append(own[-1])
    for contender in own:
        contender.suffix = f" ({contender.settings.strategy})" if len(own) > 1 else ""
        contender.label = label + contender.suffix


def _has_moved(known: str, label: str) -> bool:
    """Whether `label` is the `known` model at another address, as after a server's restart."""
    return known.partition("@")[0] == label.partition("@")[0]


def _add_spec(plan: ComparisonPlan, spec: Spec) -> None:
    known = next((planned for planned in plan.specs if planned.name == spec.name), None)
    if known is None:
        folder = free_name(spec.name, plan.specs)
        plan.specs.append(PlannedSpec(name=spec.name, folder=folder, data=spec.to_data()))
    elif not spec.is_stored_as(known.data):
        raise InputError(
            f"{spec.source}: name: the comparison has another spec called {spec.name}; "
            "rename this one, or choose another --out"
        )
