"""Units as shops write them, in any letter case. pint converts between them, and currencies are never converted."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pint

_CURRENCIES = {
    "usd": "$|us$|dollar|ドル",
    "eur": "€|euro|ユーロ",
    "gbp": "£|pound",
    "jpy": "¥|円|yen",
    "cny": "¥|元|yuan|rmb",
    "inr": "₹|rs|rupee",
    "krw": "₩|원|won",
    "cad": "$|c$|ca$|dollar",
    "aud": "$|a$|au$|dollar",
    "nzd": "$|nz$|dollar",
    "sgd": "$|s$|dollar",
    "hkd": "$|hk$|dollar",
    "mxn": "$|mx$|peso",
    "brl": "r$|real|reais",
    "chf": "fr|franc",
    "sek": "kr|krona|kronor",
    "nok": "kr|krone|kroner",
    "dkk": "kr|krone|kroner",
    "pln": "zł|zloty",
    "czk": "kč|koruna",
    "try": "₺|tl|lira",
    "rub": "₽|rouble|ruble",
}
"""The other spellings of each code. A key whose unit is a shared sign, such as `$`, has the first currency with it."""

_SPELLINGS = {
    "data": {
        "kilobyte": "kb",
        "megabyte": "mb",
        "gigabyte": "gb|gig",
        "terabyte": "tb",
        "mebibyte": "mib",
        "gibibyte": "gib",
        "tebibyte": "tib",
    },
    "data rate": {
        "kilobit / second": "kbps|kbit/s",
        "megabit / second": "mbps|mbit/s",
        "gigabit / second": "gbps|gbit/s",
    },
    "length": {
        "millimeter": "mm|millimetre",
        "centimeter": "cm|centimetre",
        "meter": "m|metre",
        "kilometer": "km|kilometre",
        "inch": "in|\"|''|zoll",
        "foot": "ft|feet|'",
        "yard": "yd",
        "mile": "mi",
    },
    "area": {
        "meter ** 2": "m2|m^2|sqm|sq m|qm|square meter|square metre",
        "foot ** 2": "ft2|ft^2|sqft|sq ft|square foot|square feet",
        "hectare": "ha",
    },
    "volume": {
        "milliliter": "ml|millilitre|cc|cm3",
        "centiliter": "cl",
        "deciliter": "dl",
        "liter": "l|ltr|litre",
        "meter ** 3": "m3|cubic meter|cubic metre",
        "foot ** 3": "ft3|cu ft|cubic foot|cubic feet",
        "fluid_ounce": "fl oz|floz",
        "gallon": "gal",
    },
    "mass": {"milligram": "mg", "gram": "g|gr", "kilogram": "kg|kilo", "tonne": "t", "ounce": "oz", "pound": "lb"},
    "time": {
        "millisecond": "ms",
        "second": "s|sec",
        "minute": "min",
        "hour": "h|hr",
        "day": "d",
        "week": "wk",
        "month": "mo",
        "year": "y|yr",
    },
    "speed": {"kilometer / hour": "km/h|kmh|kph", "mile / hour": "mph", "meter / second": "m/s"},
    "frequency": {"hertz": "hz", "kilohertz": "khz", "megahertz": "mhz", "gigahertz": "ghz"},
    "power": {"watt": "w", "kilowatt": "kw", "horsepower": "hp"},
    "energy": {"watt_hour": "wh", "kilowatt_hour": "kwh", "kilojoule": "kj", "kilocalorie": "kcal"},
    "charge": {"milliampere_hour": "mah", "ampere_hour": "ah"},
    "current": {"milliampere": "ma", "ampere": "a|amp"},
    "voltage": {"volt": "v", "kilovolt": "kv"},
    "pressure": {"pascal": "pa", "kilopascal": "kpa", "bar": "bar", "psi": "psi"},
    "temperature": {
        "degC": "°c|c|celsius|degree c|degrees c|degree celsius|degrees celsius",
        "degF": "°f|f|fahrenheit|degree f|degrees f|degree fahrenheit|degrees fahrenheit",
    },
    "share": {"percent": "%|per cent"},
}
"""Each unit's spellings, by what it measures and by pint's name for it.

pint cannot read these itself, since it goes by letter case: its `Gb` is a gilbert and its `mb` a millibarn. Spellings
with two readings, such as `mw` and `mb/s`, are left out.
"""
_REGIONAL = {"gallon", "quart", "pint", "cup", "fluid_ounce", "ton", "hundredweight"}
"""Units that have one size in the US and another in Britain, so they are not converted."""
_SPELLED_OUT = re.compile(r"[a-z]{4,}(?:[ -][a-z]{4,})?")
"""A unit's full name, which means the same in any letter case."""
_DIGITS = 12
"""The significant digits of a converted number. Later ones are the noise of floating point."""


class _Unit(NamedTuple):
    name: str
    measures: str


_LISTED = {
    spelling: _Unit(name, measures)
    for measures, units in _SPELLINGS.items()
    for name, spellings in units.items()
    for spelling in (name.lower().replace("_", " "), *spellings.split("|"))
}


def is_money(unit: str) -> bool:
    return bool(_currency(unit))


def measures(unit: str) -> str:
    """What a listed unit measures, such as `time`. It is empty for any other."""
    listed = _listed(unit)
    return listed.measures if listed else ""


@lru_cache(maxsize=4096)
def is_same_unit(written: str, unit: str) -> bool:
    """Whether `written` is a way to write a key's unit."""
    forms, listed = _forms(written), _listed(unit)
    if not _currency(unit).isdisjoint(forms):
        return True
    if listed:
        return _listed(written) == listed or (listed.measures == "temperature" and bool({"°", "degree"} & {*forms}))
    return bool(unit) and not {*_forms(unit)}.isdisjoint(forms)


def converted(number: Decimal, written: str, unit: str) -> Decimal | None:
    """A number of `written`, in a key's unit. It is None if that is no unit, or measures something else."""
    if not written or is_same_unit(written, unit):
        return number
    source, target = _listed(written), _listed(unit)
    if not unit or (is_money(unit) and not target) or (source and target and source.measures != target.measures):
        return None
    if not source and (is_money(written) or not _SPELLED_OUT.fullmatch(written)):
        return None
    names = (source.name if source else _name_in_pint(written), target.name if target else _name_in_pint(unit))
    return _converted_by_pint(number, *names)


def _converted_by_pint(number: Decimal, source: str, target: str) -> Decimal | None:
    if not source or not target or (source != target and _REGIONAL & {source, target}):
        return None
    from pint import PintError

    registry = _registry()
    # Bytes, per cents and degrees of angle all have no dimension, so the root units are compared instead.
    if registry.get_root_units(source)[1] != registry.get_root_units(target)[1]:
        return None
    try:
        magnitude = float(registry.Quantity(float(number), source).to(target).magnitude)
    except (PintError, ArithmeticError, ValueError):  # a logarithmic unit, such as dBm, does not take every number
        return None
    return Decimal(f"{round(magnitude, _DIGITS):.{_DIGITS}g}") if math.isfinite(magnitude) else None


def _name_in_pint(unit: str) -> str:
    """pint's name for a unit, or an empty text if pint does not know it."""
    from pint import PintError

    try:
        return str(_registry().get_name(re.sub("[ -]", "_", unit)))
    except PintError:
        return ""


@cache
def _registry() -> "pint.UnitRegistry[float]":
    """pint's units, loaded on first use, since that takes a third of a second."""
    import pint

    return pint.UnitRegistry()


def _forms(unit: str) -> list[str]:
    """A unit in lower case and without full stops: first as it stands, then without the ending of a plural."""
    plain = " ".join(unicodedata.normalize("NFKC", unit).lower().replace(".", " ").split()).replace("° ", "°")
    return [plain, *(plain.removesuffix(ending) for ending in ("s", "es") if len(plain) > len(ending) + 1)]


@lru_cache(maxsize=4096)
def _listed(unit: str) -> _Unit | None:
    return next((_LISTED[form] for form in _forms(unit) if form in _LISTED), None)


@lru_cache(maxsize=4096)
def _currency(unit: str) -> frozenset[str]:
    """All the spellings of a currency, or none if the unit is no currency."""
    spellings = (frozenset({code, *others.split("|")}) for code, others in _CURRENCIES.items())
    return next((currency for currency in spellings if not currency.isdisjoint(_forms(unit))), frozenset())
