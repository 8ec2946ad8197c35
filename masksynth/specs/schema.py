"""The keys of a spec file, and messages for files that get them wrong."""

import keyword
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from masksynth.errors import InputError
from masksynth.formats.json_planning import VEHICLE_KEYS
from masksynth.formats.text import quoted, suggestion
from masksynth.specs.suite_place import SuitePlace

MAX_ATTRIBUTES = 32
MAX_VALUES = 100
MAX_INSTANCES = 1000
MAX_EXAMPLES = 1000
MAX_DESCRIPTION = 10_000
MAX_MAGNITUDE = 1e12

# Names that masks or instances already use for something else.
_RESERVED = {"torch", "math", "variant", "name", "depots", "open_routes", "optional_customers"}
_RESERVED |= {"max_vehicles", "max_vehicles_per_depot"}
_EXAMPLE_LINES = {
    "base": "base: cvrp",
    "instance": "instance: monday.json",
    "routes": "routes: [[0, 2, 1]]",
    "allowed": "allowed: false",
}


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _lower_keys(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    lowered = {_lower(key): value for key, value in data.items()}
    if len(lowered) < len(data):
        raise ValueError("a key is given twice, in different letter cases; keep one")
    return lowered


def _number_or_clock(value: Any) -> Any:
    """YAML itself reads 12:00 as 720, but leaves 08:00 as text."""
    if isinstance(value, bool):
        raise ValueError("give a number")
    if isinstance(value, str) and (clock := re.fullmatch(r"(\d{1,3}):([0-5]\d)", value)):
        return 60 * int(clock[1]) + int(clock[2])
    return value


def _two_bounds(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"give [lowest, highest], not {quoted(value)}")
    return value


def _in_order(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"give the lowest first: [{bounds[1]:g}, {bounds[0]:g}]")
    return bounds


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("remove the NUL character")
    return text


def _file_or_instance(entry: Any) -> Any:
    if not isinstance(entry, str | dict):
        raise ValueError(f"give a JSON file's name or an instance, not {quoted(entry)}")
    return _without_nul(entry) if isinstance(entry, str) else entry


def _names_or_flags(values: Any) -> tuple[str, ...] | tuple[bool, ...]:
    if not isinstance(values, list) or not 2 <= len(values) <= MAX_VALUES:
        raise ValueError(
            f"list 2 to {MAX_VALUES} names, such as [chilled, dry], or give [true, false]; "
            f"not {quoted(values)}"
        )
    if all(isinstance(value, bool) for value in values) and sorted(values) == [False, True]:
        return False, True
    for value in values:
        if not isinstance(value, str) or not 0 < len(value.strip()) <= 100:
            raise ValueError(
                f"{quoted(value)} is no name of 1 to 100 characters. Put quotes round a name that "
                "YAML reads as a number or a boolean, such as 7 or no; for numbers, use integers"
            )
    names = tuple(_without_nul(value.strip()) for value in values)
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("a name is given twice, perhaps in different letter cases; keep one")
    return names


def _argument_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or name.startswith("_"):
        raise ValueError("masks take it as an argument, so use a name such as max_volume")
    if keyword.iskeyword(name) or name in _RESERVED:
        raise ValueError("that name is reserved; rename the attribute")
    return name


Number = Annotated[
    float,
    Field(allow_inf_nan=False, ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE),
    BeforeValidator(_number_or_clock),
]
Bounds = Annotated[tuple[Number, Number], BeforeValidator(_two_bounds), AfterValidator(_in_order)]
Text = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_without_nul)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """Keys come in any letter case, and one with nothing after it counts as absent."""
        data = _lower_keys(data)
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}


class AttributeEntry(_Section):
    per: Annotated[Literal["customer", "instance", "vehicle", "pair"], BeforeValidator(_lower)]
    meaning: Text | None = None
    unit: Annotated[Text, BeforeValidator(_lower)] = "number"
    integers: Bounds | None = None
    uniform: Bounds | None = None
    small: Bounds | None = None
    values: Annotated[Any, AfterValidator(_names_or_flags)] = ()
    default: Any = None

    @model_validator(mode="after")
    def _one_range(self) -> Self:
        if self.values and (self.integers or self.uniform or self.small):
            raise ValueError("give values or a range, not both")
        if self.values and "unit" in self.model_fields_set:
            raise ValueError("values have no unit; remove it")
        if self.integers and self.uniform:
            raise ValueError("give integers or uniform, not both")
        if self.integers and any(bound % 1 for bound in self.integers + (self.small or ())):
            raise ValueError("integers takes whole bounds, in small too; or use uniform")
        return self

    @model_validator(mode="after")
    def _default_is_a_value(self) -> Self:
        if self.default is None:
            return self
        if self.values:
            spellings = {str(value).casefold(): value for value in self.values}
            if (word := str(self.default).strip().casefold()) not in spellings:
                raise ValueError(f"default: give one of {quoted(list(self.values))}")
            self.default = spellings[word]
            return self
        try:
            self.default = TypeAdapter(Number).validate_python(self.default)
        except ValidationError:
            raise ValueError(f"default: give a number, not {quoted(self.default)}") from None
        if self.default < 0 <= (self.integers or self.uniform or [-1])[0]:
            raise ValueError("default: it is negative, and the range is not")
        return self


class ExampleEntry(_Section):
    instance: Annotated[Any, AfterValidator(_file_or_instance)]
    routes: Annotated[list[list[StrictInt]], Field(min_length=1)]
    vehicles: list[StrictInt] | None = None
    allowed: bool

    @model_validator(mode="after")
    def _a_vehicle_each(self) -> Self:
        if self.vehicles is not None and len(self.vehicles) != len(self.routes):
            raise ValueError("vehicles: give one kind for each route, by its index")
        return self


class SpecFile(_Section):
    base: Text
    version: Literal[1] = 1
    name: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    description: Annotated[str, Field(max_length=MAX_DESCRIPTION)] = ""
    attributes: Annotated[
        dict[Annotated[str, AfterValidator(_argument_name)], AttributeEntry],
        Field(max_length=MAX_ATTRIBUTES),
    ] = {}
    checker: Text | None = None
    cost: Text | None = None
    parameters: Annotated[
        dict[str, Annotated[Number, Field(ge=0)]], BeforeValidator(_lower_keys)
    ] = {}
    generator: Text | None = None
    instances: Annotated[
        list[Annotated[Any, AfterValidator(_file_or_instance)]], Field(max_length=MAX_INSTANCES)
    ] = []
    examples: Annotated[list[ExampleEntry], Field(max_length=MAX_EXAMPLES)] = []
    min_completeness: Annotated[Number, Field(gt=0, le=1)] = 1.0
    max_dead_end_rate: Annotated[Number, Field(ge=0, le=1)] | None = None
    max_random_dead_end_rate: Annotated[Number, Field(ge=0, le=1)] | None = None
    look_ahead: bool | None = None
    own_timetable: bool = False
    suite: SuitePlace | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.generator and self.instances:
            raise ValueError("generator, instances: give one of them, not both")
        if self.attributes and not (self.checker or self.cost):
            raise ValueError("checker: missing, so no rule uses the attributes; name a Python file")
        if self.max_random_dead_end_rate is not None and self.max_dead_end_rate == 0:
            raise ValueError(
                "max_random_dead_end_rate: max_dead_end_rate is 0, which allows no dead end at "
                "all; raise that or leave it out"
            )
        for name, entry in self.attributes.items():
            if entry.per == "vehicle" and name in VEHICLE_KEYS:
                raise ValueError(f"attributes.{name}: every vehicle has that key; rename it")
            if entry.per == "vehicle" and "vehicles" in self.attributes:
                raise ValueError(f"attributes.vehicles: {name} is listed under that key; rename it")
        return self


def parse(data: Any, source: str) -> SpecFile:
    if not isinstance(data, dict):
        raise InputError(f"{source}: a spec is a mapping of keys, such as 'base: cvrp'")
    try:
        return SpecFile.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explained(first)}") from None


def _explained(fault: Any) -> str:
    location = [str(part)[:60] for part in fault["loc"] if part != "[key]"]
    place = ".".join(location) + ": " if location else ""
    match fault["type"]:
        case "extra_forbidden":
            sections: dict[str, type[BaseModel]] = {"suite": SuitePlace, "examples": ExampleEntry}
            section = sections.get(location[0], AttributeEntry)
            known = (SpecFile if len(location) == 1 else section).model_fields
            hint = suggestion(location[-1], known) or f"; the keys are {', '.join(known)}"
            return f"{place}unknown key{hint}"
        case "missing":
            example = _EXAMPLE_LINES.get(location[-1], "per: customer")
            return f"{place}missing; add a line such as '{example}'"
        case "value_error":
            return f"{place}{fault['ctx']['error']}"
        case "too_long" | "string_too_long":
            what = "characters" if isinstance(fault["input"], str) else "entries"
            most = fault["ctx"]["max_length"]
            return f"{place}it has {len(fault['input']):,} {what}, and the most is {most:,}"
        case "too_short" | "string_too_short":
            return f"{place}it is empty; give a value"
        case "model_type" | "dict_type":
            return f"{place}give 'key: value' lines, not {quoted(fault['input'])}"
    advice = fault["msg"].removeprefix("Input ")
    return f"{place}{advice}, but it is {quoted(fault['input'])}"
