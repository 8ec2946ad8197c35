"""What a user asks to compare, from options or an experiment file, and the plan that follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, StrictInt

from masksynth.errors import InputError
from masksynth.experiments.plan import Contender, Plan, PlannedSpec, free_name, read_plan
from masksynth.formats.text import load_yaml
from masksynth.llm.prices import Dollars
from masksynth.llm.providers import REPLAY, default_llm, parse_model
from masksynth.llm.settings import Count, Limits
from masksynth.specs import Spec, load_spec
from masksynth.synthesis.runs import (
    resolve_settings,
    stored_run,
    unknown_price,
    with_templates_read,
)
from masksynth.synthesis.settings import Settings, validated
from urs_core.problem.variants import TRAINING_VARIANTS

DEFAULT_SEEDS = 5
MAX_SEEDS = 10_000


class _Entry(Settings):
    label: str | None = None


class _Options(Settings):
    seeds: StrictInt | None = Field(default=None, ge=1, le=MAX_SEEDS)
    max_total_queries: Count | None = None
    max_total_tokens: Count | None = None
    max_total_cost: Dollars | None = None


class _File(_Options):
    models: tuple[_Entry, ...] = ()
    specs: tuple[str, ...] = ()


@dataclass
class Experiment:
    """Only what the user said. `options` are for every model, unless its entry says otherwise."""

    models: list[dict[str, Any]] = field(default_factory=list)
    specs: list[Spec] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    def extend(
        self,
        llms: Sequence[str | Mapping[str, Any]],
        specs: Sequence[str | Path | Spec],
        options: Mapping[str, Any],
    ) -> None:
        """Add the command line, whose options win over a file's."""
        options = with_templates_read(options)
        validated(_Options, options)
        self.models = [entry | _settings_in(options) for entry in self.models]
        self.models += [{"llm": m} if isinstance(m, str) else with_templates_read(m) for m in llms]
        self.specs += [spec if isinstance(spec, Spec) else load_spec(spec) for spec in specs]
        self.options |= options


def read_experiment(path: Path) -> Experiment:
    """Paths in the file are relative to it."""
    data = load_yaml(path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: give keys such as models, specs and seeds")
    data = with_templates_read(data, path.parent)
    if isinstance(data.get("models"), list):
        entries = ({"llm": entry} if isinstance(entry, str) else entry for entry in data["models"])
        data["models"] = [
            with_templates_read(entry, path.parent) if isinstance(entry, dict) else entry
            for entry in entries
        ]
    validated(_File, data, str(path))
    models = data.pop("models", [])
    if "llm" in data or any("llm" not in entry for entry in models):
        raise InputError(f"{path}: models: each entry needs an llm, such as openai:gpt-4o-mini")
    names = data.pop("specs", [])
    specs = [load_spec(path.parent / n if (path.parent / n).is_file() else n) for n in names]
    return Experiment(models, specs, data)


def make_plan(experiment: Experiment, earlier: Plan | None) -> Plan:
    """`earlier`, if any, with the experiment's models, specs and seeds added."""
    plan = earlier.model_copy(deep=True) if earlier else Plan()
    options = experiment.options
    plan.shared |= _settings_in(options)
    totals = {k.replace("_total", ""): v for k, v in options.items() if k.startswith("max_total_")}
    plan.total = Limits.model_validate(plan.total.model_dump() | totals)
    models = experiment.models or ([] if earlier else [{"llm": default_llm()}])
    replayed = [stored for entry in models if (stored := _replayed_plan(entry["llm"]))]
    _add_contenders(plan, [each for e in models for each in _expanded(e)], _settings_in(options))
    for spec in experiment.specs or ([] if earlier else _default_specs(replayed)):
        _add_spec(plan, spec)
    seeds = min((stored.seeds for stored in replayed), default=DEFAULT_SEEDS)
    plan.seeds = max(plan.seeds, options.get("seeds") or (0 if earlier else seeds))
    for contender in plan.contenders:
        paid = parse_model(contender.settings.llm).is_paid
        if paid and contender.settings.price is None and plan.total.max_cost is not None:
            raise unknown_price(contender.settings.llm, "--max-total-cost")
    return plan


def _replayed_plan(llm: str) -> Plan | None:
    model = parse_model(llm)
    return read_plan(Path(model.name)) if model.provider == REPLAY else None


def _settings_in(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in Settings.model_fields}


def _default_specs(replayed: Sequence[Plan]) -> list[Spec]:
    if replayed:
        return [Spec.from_data(spec.data) for spec in replayed[0].specs]
    return [load_spec(name) for name in TRAINING_VARIANTS]


def _expanded(entry: dict[str, Any]) -> list[tuple[dict[str, Any], Settings | None]]:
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
        if parse_model(contender.settings.llm).is_paid
    ]


def _add_contenders(
    plan: Plan, entries: list[tuple[dict[str, Any], Settings | None]], options: dict[str, Any]
) -> None:
    labels = [entry.get("label") or entry["llm"] for entry, _ in entries]
    if repeated := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(f"{repeated}: is named twice; an experiment file can give each a label")
    unnamed = [contender for contender in plan.contenders if contender.label not in labels]
    for label, (entry, replayed) in zip(labels, entries, strict=True):
        given = {name: value for name, value in entry.items() if name != "label"}
        known = [contender for contender in plan.contenders if contender.label == label]
        known += [contender for contender in unnamed if _has_moved(contender, label)]
        if known:
            unnamed = [contender for contender in unnamed if contender is not known[0]]
            known[0].label = label
            known[0].settings = resolve_settings(options | given, known[0].settings)
        else:
            settings = resolve_settings(plan.shared | given, replayed or Settings(repair=False))
            folder = free_name(label.partition("@")[0], plan.contenders)
            plan.contenders.append(Contender(label=label, folder=folder, settings=settings))
    for contender in unnamed:
        contender.settings = resolve_settings(options, contender.settings)


def _has_moved(contender: Contender, label: str) -> bool:
    """Whether `label` is this model at another address, as after a server's restart."""
    return contender.label.partition("@")[0] == label.partition("@")[0]


def _add_spec(plan: Plan, spec: Spec) -> None:
    known = next((planned for planned in plan.specs if planned.name == spec.name), None)
    if known is None:
        folder = free_name(spec.name, plan.specs)
        plan.specs.append(PlannedSpec(name=spec.name, folder=folder, data=spec.to_data()))
    elif not spec.is_stored_as(known.data):
        raise InputError(
            f"{spec.source}: name: the comparison has another spec called {spec.name}; "
            "rename this one, or choose another --out"
        )
