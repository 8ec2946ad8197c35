"""Training a policy under synthesised masks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError

from masksynth._util.devices import chosen_device
from masksynth._util.output_files import require_writable
from masksynth.errors import InputError
from masksynth.formats.text import read_text, suggestion
from masksynth.masks.accepted import mask_for, require_accepted
from masksynth.sandbox import CandidateError, accepted_stepper
from masksynth.specs import Spec, load_spec
from urs_core.decoding.task import Task
from urs_core.policies.registry import NETWORKS
from urs_core.policies.urs.own_inputs import input_names
from urs_core.policies.urs.settings import NEIGHBOURHOOD_SETTINGS
from urs_core.training import processes
from urs_core.training.fixed_set import Score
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
    mask: str | Path | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    start_from: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_step: Callable[[Step], None] = lambda step: None,
    on_score: Callable[[Score], None] | None = None,
) -> Path:
    """Train or fine-tune a policy, and return its weights file.

    Args:
        out: The folder for the checkpoint and the weights.
        preset: The recipe to start from. The default is `urs` on CUDA, else `urs-cpu`, and
            `urs-fine-tune` where URS's weights are trained further on `specs`.
        changes: Fields of the recipe or of the network's settings, by name, as `--set` gives them.
        specs: Variant names or spec files to train on, in place of the recipe's. URS gets
            their attributes as inputs, whose weights start at zero.
        mask: A Python file with the mask to train under, which is judged against each spec first.
            By default the mask comes from the cache, or is found by search.
        minutes: How long to train in all. It or `steps` replaces the recipe's length.
        steps: How many batches to train on in all.
        seed: Seeds the first weights and every draw.
        start_from: A weights file, or a shipped name such as `urs`. Its network is kept.
        resume: Go on from the checkpoint in `out`, with that run's recipe in place of `preset`.
        device: `auto`, `cpu` or `cuda`.
        on_step: Called after each batch with its `problem`, `cost`, `steps`, `seconds` and
            `share_done`.
        on_score: Called at the start, every half minute or so, and at the end, with `steps`,
            `seconds`, and each problem's `costs` and `unsolved` on a fixed set of instances.

    Raises:
        InputError: An option is wrong, a file is missing or damaged, `out` holds a run and
            `resume` is not set or the reverse, one instance does not fit in the GPU's memory, or
            a mask fails or is not accepted.
        NoMaskError: A spec has no accepted mask, and search finds none.
    """
    listed = [specs] if isinstance(specs, str | Path) else specs
    problems = None if listed is None else [str(spec) for spec in listed]
    named = {"problems": problems, "minutes": minutes, "steps": steps, "seed": seed}
    changes = {**(changes or {}), **{k: value for k, value in named.items() if value is not None}}
    if "mask" in changes:
        raise InputError("--set mask: give the mask's file with --mask")
    if mask is not None:
        if not (resume or "problems" in changes):
            raise InputError("--mask needs --spec, the problem that the mask is for")
        changes["mask"] = read_text(mask)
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
        base = _base_recipe(preset, stored, resume, chosen, "problems" in changes)
        recipe = _changed(base, changes, stored, resume)
    except ValueError as error:
        raise InputError(str(error)) from error
    code = recipe.mask
    called = str(mask or ("a cached mask" if code is None else "the checkpoint's mask"))
    tasks = {
        name: task_for(name) if code is None else task_under(load_spec(name), code, called)
        for name in dict.fromkeys(recipe.problems)
    }
    _refuse_misfits(recipe, tasks)
    if recipe.network == "urs" and not resume and "own_inputs" not in changes:
        names = [name for task in tasks.values() for name in input_names(task.problem)]
        recipe = replace(recipe, settings=recipe.settings | {"own_inputs": names})
    with processes.joined(chosen) as own_device:
        try:
            Trainer(recipe, folder, own_device, source).train(tasks, on_step, on_score)
        except torch.OutOfMemoryError as error:
            mend = "--set fewer starts or customers, or use --device cpu"
            raise InputError(f"the GPU has too little memory for one instance; {mend}") from error
        except CandidateError as failure:
            raise InputError(f"{called}: {failure.verdict}, in training: {failure}") from None
    return folder / WEIGHTS


def task_for(source: str | Spec) -> Task:
    """A spec with its accepted mask, from the cache or else by search."""
    spec = load_spec(source)
    # Training draws instances as the judge does, so a mask that reads coordinates can serve.
    return _task(spec, mask_for(spec, coordinates=True))


def task_under(spec: Spec, code: str, name: str = "the mask") -> Task:
    """A spec with a user's mask, which is judged first. Messages call it `name`."""
    require_accepted(spec, code, name)
    return _task(spec, code)


def _task(spec: Spec, code: str) -> Task:
    has_own_draws = spec.problem.custom or spec.generator or spec.instances
    mask = accepted_stepper(code, spec.problem)
    return Task(spec.problem, mask, spec.check, spec.draw if has_own_draws else None)


def _base_recipe(
    preset: str | None, stored: Path | None, resume: bool, device: torch.device, has_specs: bool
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
        recipe = Recipe(**card["recipe"] | ({} if resume else {"mask": None}))
    elif preset is None and has_specs:
        recipe = PRESETS["urs-fine-tune"]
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
    if not resume:
        fixed.discard("own_inputs")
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
