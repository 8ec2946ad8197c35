"""Every setting of a run. Options, experiment files and run records use the same names."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, StrictInt, ValidationError, ValidationInfo, field_validator

from masksynth.errors import InputError
from masksynth.evolution.registry import BY_QUESTIONS, STRATEGIES, plugin_strategy
from masksynth.formats.text import quoted, suggestion
from masksynth.llm.names import default_llm, parse_model
from masksynth.llm.prices import RATES, dearest_listed_price
from masksynth.llm.settings import Connection, Count, FrozenSettings, SpendLimits

Operator = Literal["e1", "e2", "m1", "m2", "m3"]
ModelT = TypeVar("ModelT", bound=BaseModel)
_TO_BE_RUN = "to be run"


class Method(FrozenSettings):
    """How candidates are proposed. It decides the prompts, so a resumed run must keep it."""

    strategy: str = "eoh"
    prompt: Literal["guided", "plain"] = "guided"  # this, `score` and `repair` are for the task
    evolve: bool = False
    score: Literal["random", "urs"] = "random"
    repair: bool = True
    work: StrictInt = Field(default=500, ge=1, le=100_000)  # as are this and `tuning`
    tuning: bool = True
    feedback: bool = True
    population: StrictInt = Field(default=5, ge=1, le=1000)
    operators: tuple[Operator, ...] = Field(default=get_args(Operator), min_length=1)
    concurrency: StrictInt = Field(default=1, ge=1, le=64)
    # File name to text, in place of the packaged prompts.
    templates: dict[str, str] = Field(default_factory=dict)

    @field_validator("strategy")
    @classmethod
    def _known_strategy(cls, strategy: str, info: ValidationInfo) -> str:
        return checked_strategy(strategy, info)

    @field_validator("prompt", "score", mode="before")
    @classmethod
    def _any_letter_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("prompt")
    @classmethod
    def _fits_strategy(cls, prompt: str, info: ValidationInfo) -> str:
        if prompt == "plain" and info.data.get("strategy") == "rules":
            raise ValueError("the strategy `rules` asks rule by rule, so it has no plain prompt")
        return prompt

    @field_validator("operators", mode="before")
    @classmethod
    def _split_operators(cls, value: object) -> object:
        """Take "e1,m1". i1 fills the population whatever is chosen, so naming it adds nothing."""
        names = value.lower().replace(",", " ").split() if isinstance(value, str) else value
        return [name for name in names if name != "i1"] if isinstance(names, list) else names


class RunSettings(Method, SpendLimits, Connection):
    """All that one run needs besides its task and seed. It holds no key and no path."""

    max_queries: Count = 40


def resolve_settings(
    given: Mapping[str, Any],
    inherited: RunSettings | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> RunSettings:
    """The settings `given`, over `inherited` or a task's `defaults`, with today's price in."""
    base = inherited.model_dump() if inherited else {"llm": default_llm(), **(defaults or {})}
    settings = validated(RunSettings, {**base, **given})
    model = parse_model(settings.llm)
    if not model.is_live:
        return settings
    price = settings.price
    if price and "price" in given:
        price = price.model_copy(update={"source": "given"})
    elif model.is_served and (price is None or price.source in ("list", "namesake")):
        # A namesake's price stays with the run that has it, whose budget may rest on it.
        stored = price if price and price.source == "namesake" else None
        price = dearest_listed_price(model) or stored
    if price is None and settings.max_cost is not None:
        raise unknown_price(settings.llm, "--max-cost")
    return settings.model_copy(update={"price": price})


def unknown_price(llm: str, option: str) -> InputError:
    return InputError(
        f"{option} cannot be kept, since the price of {llm} is unknown; give it with "
        "--price INPUT,OUTPUT (dollars per million tokens), or limit tokens instead"
    )


def check_resumable(folder: str, earlier: RunSettings, now: RunSettings) -> None:
    """Refuse a change of model or method, which recorded replies would not fit."""
    was, named = parse_model(earlier.llm), parse_model(now.llm)
    changed = ["llm"] if (was.provider, was.name) != (named.provider, named.name) else []
    kept = [*Method.model_fields, "temperature", "effort", "extra_body"]
    changed += [name for name in kept if getattr(earlier, name) != getattr(now, name)]
    if changed:
        option, value = option_name(changed[0]), getattr(earlier, changed[0])
        if changed[0] in ("templates", "extra_body") and value:
            value = sorted(value) if changed[0] == "templates" else json.dumps(value)
        how = f"without {option}" if value in (None, {}) else f"with {option} {value}"
        raise InputError(
            f"{folder}: was started {how}; resume it with the same, or choose another --out"
        )


def checked_strategy(strategy: str, info: ValidationInfo) -> str:
    """The name in lower case. Stored results open without the plug-in that made them."""
    if info.context == _TO_BE_RUN and strategy.lower() not in (*STRATEGIES, BY_QUESTIONS):
        plugin_strategy(strategy.lower())
    return strategy.lower()


def validated(
    model: type[ModelT], values: Mapping[str, Any], source: str | None = None, stored: bool = False
) -> ModelT:
    """`values` as a `model`. A fault is named as a key of the file `source`, else as an option.

    Values that were `stored` may name a strategy that is no longer installed.
    """
    try:
        return model.model_validate(values, context=None if stored else _TO_BE_RUN)
    except ValidationError as failure:
        fault = failure.errors()[0]
    path = [str(part) for part in fault["loc"]]
    place = f"{source}: {'.'.join(path)}" if source else option_name(path[0])
    if fault["type"] == "extra_forbidden":
        known = [*model.model_fields, *RATES]
        raise unknown_key(place, path[-1], known)
    if fault["type"] == "missing":
        raise InputError(f"{place}: missing; add it")
    if path[-1] == "key_variable":  # the value may be a key, so it is not quoted
        raise InputError(f"{place}: give the name of a variable, such as MY_KEY, not the key")
    reason = fault["msg"].removeprefix("Value error, ")
    raise InputError(f"{place}: {quoted(fault['input'])}: {reason[0].lower()}{reason[1:]}")


def unknown_key(place: str, key: str, known: Iterable[str]) -> InputError:
    return InputError(f"{place}: unknown key{suggestion(key, list(known))}")


def option_name(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"
