"""The units that a column's title, or the corner of a matrix, may state."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in kilometres, minutes or the like. Only units of one `kind` can be converted."""

    name: str
    kind: str
    size: float = 1


LENGTH, TIME = "length", "time"
KILOMETRES, METRES = Unit("km", LENGTH), Unit("metres", LENGTH, 0.001)
MILES = Unit("miles", LENGTH, 1.609344)
MINUTES, SECONDS = Unit("minutes", TIME), Unit("seconds", TIME, 1 / 60)
HOURS = Unit("hours", TIME, 60)
# Each word is also read with an s at its end.
_WORDS = {
    KILOMETRES: "km kilometre kilometer",
    METRES: "m metre meter",
    MILES: "mi mile",
    Unit("feet", LENGTH, 0.0003048): "ft feet",
    Unit("yards", LENGTH, 0.0009144): "yd",
    MINUTES: "min minute",
    SECONDS: "s sec second",
    HOURS: "h hr hour",
    Unit("milliseconds", TIME, 1 / 60_000): "ms millisecond",
    Unit("days", TIME, 24 * 60): "days",
    Unit("kg", "mass"): "kg kilo kilogram kilogramme",
    Unit("grams", "mass", 0.001): "g gram gramme",
    Unit("tonnes", "mass", 1000): "t tonne",
    Unit("lb", "mass", 0.45359237): "lb",
    Unit("litres", "volume"): "l ltr litre liter",
    Unit("m³", "volume", 1000): "m3 m³ cbm",
    Unit("ft³", "volume", 28.316846592): "ft3 ft³ cuft",
    # These differ between countries, or have no size.
    **{Unit(f"{word}s", word): word for word in ("ton", "gallon", "pallet", "crate", "parcel")},
}
_CURRENCY_WORDS = {
    Unit("£", "£"): "£ gbp",
    Unit("pence", "£", 0.01): "p pence",
    Unit("€", "€"): "€ eur euro",
    Unit("$", "$"): "$ usd dollar",
    Unit("cents", "cents"): "ct cent",
}


def _by_word(units: dict[Unit, str]) -> dict[str, Unit]:
    singular = {word: unit for unit, words in units.items() for word in words.split()}
    return {f"{word}s": unit for word, unit in singular.items() if word[1:]} | singular


MEASURES, CURRENCIES = _by_word(_WORDS), _by_word(_CURRENCY_WORDS)


def words_of(text: str) -> list[str]:
    """In lower case: "Weight_kg" and "weightKg" give weight and kg."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200]).casefold()
    return re.findall(r"[^\W\d_](?:[^\W_]|['\u2019])*|[£€$]", spaced)


def unit_among(words: Iterable[str], known: dict[str, Unit] = MEASURES) -> Unit | None:
    return next((known[word] for word in words if word in known), None)


def unit_of_title(title: str, name: str = "", known: dict[str, Unit] = MEASURES) -> Unit | None:
    """The unit in a title's brackets, or else among its words that are not those of `name`."""
    outside, *brackets = re.split(r"[(\[]", re.sub(r"(?i)km/h", "", title[:200]))  # a speed
    words = [word for word in words_of(outside) if word not in words_of(name)]
    # Before other words, "min" is the least, and a letter may be anything.
    plain = [word for word in words[:-1] if word != "min" and (word[1:] or not word.isalpha())]
    return unit_among([*words_of(" ".join(brackets)), *words[-1:], *plain], known)


def scaled(value: float, factor: float) -> float:
    """The product, without the noise of binary fractions. A whole one is an int."""
    product = value if factor == 1 else float(f"{value * factor:.14g}")
    return int(product) if product % 1 == 0 else product
