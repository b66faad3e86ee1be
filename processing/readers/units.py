"""Units as files spell them, and conversion to the one unit of each kind."""

import re
import unicodedata

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Floats

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}

_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec msecs millis millisecond milliseconds",
    "µs": "usec micros microsecond microseconds",
    "ns": "nsec nanos nanosecond nanoseconds",
    "min": "mins minute minutes",
    "h": "hours",
    "V": "volt volts",
    "mV": "millivolt millivolts",
    "µV": "microvolt microvolts microv",
    "nV": "nanovolts",
    "S": "siemens mho",
    "mS": "millisiemens",
    "µS": "microsiemens microsiemen usiemens umho umhos micromho micromhos",
    "nS": "nanosiemens",
    "Ω": "ohm ohms",
    "kΩ": "kohm kohms kiloohm kiloohms kilohm",
    "MΩ": "mohm mohms megaohm megaohms megohm",
    "°C": "c oc degc celsius degreesc degreecelsius degreescelsius",
    "°F": "f of degf fahrenheit degreesf degreesfahrenheit",
    "K": "kelvin",
    "m": "metre meter metres meters",
    "cm": "",
    "mm": "millimetre millimeter millimetres millimeters",
    "µm": "",
    "px": "pixel pixels",
    "g": "",
    "mg": "",
    "m/s²": "m/s^2 m/(s^2) m/s/s",
    "bpm": "beats/min 1/min /min",
    "Hz": "",
    "%": "percent",
    "deg": "° degrees",
    "deg/s": "°/s",
    "": "- a.u. a.u au nu n/a na none no_units unitless arbitrary unit units",
}
_VOLTS = {"V": 1.0, "mV": 1e-3, "µV": 1e-6, "nV": 1e-9}
_OHMS = {"Ω": 1.0, "kΩ": 1e3, "MΩ": 1e6}
# For each unit that a kind is held in, how many of it make one of each other unit.
_FACTORS = {
    "mV": {unit: volts * 1e3 for unit, volts in _VOLTS.items()},
    "µV": {unit: volts * 1e6 for unit, volts in _VOLTS.items()},
    # Headers are often typed in lower case, and skin conductance is never in seconds.
    "µS": {"S": 1e6, "mS": 1e3, "nS": 1e-3, "s": 1e6, "ms": 1e3, "µs": 1.0, "ns": 1e-3},
    "°C": {"°F": 5 / 9, "K": 1.0},
    "mm": {"m": 1e3, "cm": 10.0, "µm": 1e-3},
    "g": {"mg": 1e-3, "m/s²": 1 / 9.80665},
    "bpm": {"Hz": 60.0},
    "ms": {unit: seconds * 1e3 for unit, seconds in SECONDS_PER.items()},
}
_OFFSETS = {"°F": -32 * 5 / 9, "K": -273.15}


def _plain(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit).replace(" ", "").replace("μ", "u").replace("Μ", "u")
    return text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text


_EXACT = {_plain(unit): unit for unit in _SPELLINGS}
_ANY_CASE = {
    spelling.casefold(): unit
    for unit, others in reversed(_SPELLINGS.items())
    for spelling in [_plain(unit), *others.split()]
}


def known_unit(text: str) -> str | None:
    """The usual spelling of a unit: "" for “no unit”, None for text that is not a known unit."""
    plain = _plain(text)
    return _EXACT.get(plain, _ANY_CASE.get(plain.casefold()))


def time_unit(unit: str) -> str | None:
    """The key of `SECONDS_PER` that a unit names, in any letter case."""
    found = known_unit(unit.lower())
    return found if found in SECONDS_PER else None


def split_unit(header: str) -> tuple[str, str]:
    """`EDA (uS)` is EDA in µS. A suffix, as in `eda_uS`, gives the unit but stays in the name."""
    if bracketed := re.fullmatch(r"(.+?)[\s_]*[(\[（](?:in )?(.+)[)\]）]", header):
        unit = known_unit(bracketed[2])
        return (header, "") if unit is None else (bracketed[1], unit)
    suffix = re.search(r"(?<=.)[\s_/,]([^\s_/,]+)$", header)
    # One letter after a name is more often a lead or a site than a unit.
    if suffix and (len(suffix[1]) > 1 or suffix[1] in "sSg"):
        return header, known_unit(suffix[1]) or ""
    return header, ""


def can_convert(unit: str, kind: Kind) -> bool:
    source = known_unit(unit)
    return (
        kind.unit is None
        or source in ("", kind.unit)
        or source in _FACTORS[kind.unit]
        or (kind is Kind.EDA and source in _OHMS)
    )


def convert(values: Floats, unit: str, kind: Kind) -> tuple[Floats, str]:
    """The values in the kind's unit, and that unit. With no unit they are taken to be in it."""
    source = known_unit(unit)
    if kind.unit is None:
        return values, unit if source is None else source
    if source is None or not can_convert(unit, kind):
        raise InputError(
            f"{kind.label} is held in {kind.unit}, and “{unit}” cannot be converted to that. "
            "Correct the channel's unit or kind."
        )
    if source in _OHMS:
        with np.errstate(divide="ignore"):
            return np.where(values > 0, 1e6 / _OHMS[source] / values, np.nan), kind.unit
    factor, offset = _FACTORS[kind.unit].get(source, 1.0), _OFFSETS.get(source, 0.0)
    return (values if (factor, offset) == (1, 0) else values * factor + offset), kind.unit
