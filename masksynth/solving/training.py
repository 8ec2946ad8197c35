"""Training a policy under synthesised masks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError

from masksynth._util.devices import chosen_device
from masksynth._util.output_files import require_writable
from masksynth.errors import InputError
from masksynth.formats.text import suggestion
from masksynth.masks.accepted import mask_for
from masksynth.sandbox import CandidateError, accepted_stepper
from masksynth.specs import Spec, load_spec
from urs_core.decoding.task import Task
from urs_core.policies.registry import NETWORKS
from urs_core.policies.urs.settings import NEIGHBOURHOOD_SETTINGS
from urs_core.training import processes
from urs_core.training.recipe import PRESETS, Recipe
from urs_core.training.trainer import CHECKPOINT, WEIGHTS, Step, Trainer
from urs_core.weights import weights_path
from urs_core.weights.files import read_tensors


def train(
    out: str | Path,
    preset: str | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    specs: str | Path | Sequence[str | Path] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    start_from: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_step: Callable[[Step], None] = lambda step: None,
) -> Path:
    """Train or fine-tune a policy, and return its weights file.

    Args:
        out: The folder for the checkpoint and the weights.
        preset: The recipe to start from. The default is `urs` on CUDA, else `urs-cpu`.
        changes: Fields of the recipe or of the network's settings, by name, as `--set` gives them.
        specs: Variant names or spec files to train on, in place of the recipe's.
        minutes: How long to train in all. It or `steps` replaces the recipe's length.
        steps: How many batches to train on in all.
        seed: Seeds the first weights and every draw.
        start_from: A weights file, or a shipped name such as `urs`. Its network is kept.
        resume: Go on from the checkpoint in `out`, with that run's recipe in place of `preset`.
        device: `auto`, `cpu` or `cuda`.
        on_step: Called after each batch with its `problem`, `cost`, `steps`, `seconds` and
            `share_done`.

    Raises:
        InputError: An option is wrong, a file is missing or damaged, `out` holds a run and
            `resume` is not set or the reverse, one instance does not fit in the GPU's memory, or
            a mask fails.
        NoMaskError: A spec has no accepted mask, and search finds none.
    """
    listed = [specs] if isinstance(specs, str | Path) else specs
    problems = None if listed is None else [str(spec) for spec in listed]
    named = {"problems": problems, "minutes": minutes, "steps": steps, "seed": seed}
    changes = {**(changes or {}), **{k: value for k, value in named.items() if value is not None}}
    folder = Path(out)
    source = None if start_from is None else weights_path(start_from)
    if (folder / CHECKPOINT).exists() != resume:
        raise InputError(
            f"{folder}: holds no checkpoint to resume; name the run's folder with --out"
            if resume
            else f"{folder}: holds an earlier run; add --resume, or choose another --out"
        )
    require_writable(folder)
    chosen = chosen_device(device)
    stored = folder / CHECKPOINT if resume else source
    try:
        recipe = _changed(_base_recipe(preset, stored, resume, chosen), changes, stored, resume)
    except ValueError as error:
        raise InputError(str(error)) from error
    tasks = {name: task_for(name) for name in recipe.problems}
    _refuse_misfits(recipe, tasks)
    with processes.joined(chosen) as own_device:
        try:
            Trainer(recipe, folder, own_device, source).train(tasks, on_step)
        except torch.OutOfMemoryError as error:
            mend = "--set fewer starts or customers, or use --device cpu"
            raise InputError(f"the GPU has too little memory for one instance; {mend}") from error
        except CandidateError as failure:
            raise InputError(f"a cached mask: {failure.verdict}, in training: {failure}") from None
    return folder / WEIGHTS


def task_for(source: str | Spec) -> Task:
    """A spec with its accepted mask, from the cache or else by search."""
    spec = load_spec(source)
    # Training draws instances as the judge does, so a mask that reads coordinates can serve.
    mask = accepted_stepper(mask_for(spec, coordinates=True), spec.problem)
    return Task(spec.problem, mask, spec.check, spec.draw if spec.problem.custom else None)


def _base_recipe(
    preset: str | None, stored: Path | None, resume: bool, device: torch.device
) -> Recipe:
    if preset is not None and preset not in PRESETS:
        raise InputError(f"--preset: no preset '{preset}'; use one of {', '.join(PRESETS)}")
    recipe = PRESETS[preset or ("urs" if device.type == "cuda" else "urs-cpu")]
    if stored is None:
        return recipe
    if not stored.is_file():
        raise InputError(f"{stored}: no such file; --from takes weights that training wrote")
    _, card = read_tensors(stored)
    if resume or (preset is None and card["network"] != recipe.network):
        recipe = Recipe(**card["recipe"])
    settings = card["settings"]
    if card["network"] == "urs" and not settings.get("neighbours"):  # a preset may add that part
        settings |= {k: v for k, v in recipe.settings.items() if k in NEIGHBOURHOOD_SETTINGS}
    return Recipe(**asdict(recipe) | {"network": card["network"], "settings": settings})


def _changed(
    recipe: Recipe, changes: Mapping[str, Any], stored: Path | None, resume: bool
) -> Recipe:
    values = asdict(recipe)
    kind = NETWORKS[recipe.network].Settings
    settings = asdict(kind(**values.pop("settings")))
    known = (values.keys() - {"network"}) | settings.keys()
    fixed = set(settings) if stored else set()
    if not (resume or settings.get("neighbours")):
        fixed -= set(NEIGHBOURHOOD_SETTINGS)
    if changes.keys() & {"steps", "minutes"}:
        values |= {"steps": None, "minutes": None}  # a new length replaces the old one
    for name, value in changes.items():
        if name not in known:
            raise InputError(f"--set: no setting '{name}'{suggestion(name, known)}")
        if name in fixed and value != settings[name]:
            raise InputError(f"--set {name}: the network in {stored} cannot be changed")
        (settings if name in settings else values)[name] = value
    try:
        settings = asdict(TypeAdapter(kind).validate_python(settings))
        return TypeAdapter(Recipe).validate_python(values | {"settings": settings})
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f" {name}" for name in fault["loc"][:1])
        raise InputError(f"--set{where}: {fault['msg']}") from error


def _refuse_misfits(recipe: Recipe, tasks: Mapping[str, Task]) -> None:
    if recipe.network != "pmsa":
        return
    two_costs = recipe.settings["two_costs"]
    for name, task in tasks.items():
        # Without a second cost, the second objective is the longest of several routes.
        if task.problem.two_costs != two_costs or (task.problem.one_route and not two_costs):
            raise InputError(f"--spec {name}: lacks the two objectives that this preset trades")
