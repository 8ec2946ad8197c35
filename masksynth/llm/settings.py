"""The settings that say which model is asked, and how much may be spent on it."""

import json
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StrictInt,
    field_validator,
    model_validator,
)

from masksynth.llm.names import RANDOM, provider_of
from masksynth.llm.prices import RATES, Dollars, Price

Count = Annotated[int, Field(ge=0, strict=True)]
ReplyParameter = Literal["max_completion_tokens", "max_tokens", "none"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

DEFAULT_REPLY_TOKENS = 32_000
# Records and budgets would be wrong if --extra-body could change these.
_OWN_PARAMETERS = {
    "model": "--llm",
    **dict.fromkeys(["messages", "input"], "--templates"),
    **dict.fromkeys(["max_tokens", "max_completion_tokens", "max_output_tokens"], "--reply-tokens"),
    "n": "--concurrency",
}


class FrozenSettings(BaseModel):
    """Settings that cannot change, and that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SpendLimits(FrozenSettings):
    """The most that may be spent. None is no limit."""

    max_queries: Count | None = None
    max_tokens: Count | None = None
    max_cost: Dollars | None = None


class Connection(FrozenSettings):
    """Which model is asked, and how."""

    llm: str = "search"
    temperature: float | None = Field(default=None, ge=0, le=2)
    effort: Effort | None = None
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    reply_tokens: StrictInt = Field(default=DEFAULT_REPLY_TOKENS, ge=1)
    reply_parameter: ReplyParameter | None = None
    timeout: float = Field(default=600, gt=0, le=86_400)
    retries: Count = Field(default=3, le=100)
    key_variable: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    price: Price | None = None

    @model_validator(mode="before")
    @classmethod
    def _random_is_free(cls, values: object) -> object:
        if isinstance(values, dict) and provider_of(str(values.get("llm"))) == RANDOM:
            return values | {"price": Price(input=0, output=0, source="free")}
        return values

    @field_validator("effort", mode="before")
    @classmethod
    def _lower_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("extra_body", mode="before")
    @classmethod
    def _json_object(cls, value: object) -> object:
        try:
            body = json.loads(value) if isinstance(value, str) else {} if value is None else value
            json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise ValueError('give a JSON object, such as {"top_p": 0.9}')
        for name in sorted(body.keys() & _OWN_PARAMETERS):
            raise ValueError(f"leave out {name}, and use {_OWN_PARAMETERS[name]}")
        return body

    @field_validator("price", mode="before")
    @classmethod
    def _split_price(cls, value: object) -> object:
        if not isinstance(value, str | list | tuple):
            return value
        rates = value.split(",") if isinstance(value, str) else value
        if not 2 <= len(rates) <= len(RATES):
            raise ValueError("give dollars per million tokens as INPUT,OUTPUT[,CACHED]")
        return dict(zip(RATES, rates, strict=False))
