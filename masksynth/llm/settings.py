"""The settings that say which model is asked, and how much may be spent on it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, field_validator, model_validator

from masksynth.llm.names import RANDOM, provider_of
from masksynth.llm.prices import RATES, Dollars, Price

Count = Annotated[int, Field(ge=0, strict=True)]
ReplyParameter = Literal["max_completion_tokens", "max_tokens", "none"]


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
    reply_tokens: StrictInt = Field(default=4096, ge=1)
    reply_parameter: ReplyParameter | None = None
    timeout: float = Field(default=300, gt=0, le=86_400)
    retries: Count = Field(default=3, le=100)
    key_variable: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    price: Price | None = None

    @model_validator(mode="before")
    @classmethod
    def _random_is_free(cls, values: object) -> object:
        if isinstance(values, dict) and provider_of(str(values.get("llm"))) == RANDOM:
            return values | {"price": Price(input=0, output=0, source="free")}
        return values

    @field_validator("price", mode="before")
    @classmethod
    def _split_price(cls, value: object) -> object:
        if not isinstance(value, str | list | tuple):
            return value
        rates = value.split(",") if isinstance(value, str) else value
        if not 2 <= len(rates) <= len(RATES):
            raise ValueError("give dollars per million tokens as INPUT,OUTPUT[,CACHED]")
        return dict(zip(RATES, rates, strict=False))
