"""The names of rated dimensions, and their scales."""

import re
import unicodedata

import numpy as np

from processing.names import words
from processing.readers.table import TextTable
from processing.readers.table_shape import column_key
from processing.signals import Floats
from processing.study import Scale

DIMENSIONS = ("valence", "arousal", "dominance", "intensity", "liking", "familiarity")
_SHORT_NAMES = {"val": "valence", "aro": "arousal", "arous": "arousal", "dom": "dominance"}
_NOT_RATINGS = re.compile(
    r"column\d+|unnamed\d+|.*(index|number|timestamp)|(session|trial|row|record)?(id|no|nr)"
    r"|trial|order|block|run|row|n|sample|frame|age|day|date|year|group|duration|button|b|rt"
    r"|visit|session|sitting|condition|sex|gender|.*time|onset|offset|notes?|comments?"
)
_RANGE = re.compile(r"\s*[(\[]\s*([-−+]?[\d.]*\d)\s*(?:-|–|to|\.\.+|,)\s*([-−+]?[\d.]*\d)\s*[)\]]")
_CONVENTIONAL = [
    Scale(*ends)
    for ends in [
        *((1, 5), (1, 7), (1, 9), (0.5, 9.5), (0, 10), (0, 1), (0, 100)),
        *((-1, 1), (-3, 3), (-4, 4), (-5, 5), (-10, 10), (-100, 100)),
    ]
]


def rating_columns(table: TextTable, taken: set[str | None]) -> dict[str, str]:
    """Each column of ratings among those not taken, and its dimension."""
    found = {}
    for column in table.names:
        name = " ".join(re.sub(r"[(\[].*[)\]]", "", column).casefold().split()) or column
        name = _SHORT_NAMES.get(name, name)
        familiar = [dimension for dimension in DIMENSIONS if dimension in words(name)]
        unknown = column not in table.shape.numeric or _NOT_RATINGS.fullmatch(column_key(column))
        if column not in taken and (name in DIMENSIONS or not unknown):
            found[column] = (familiar[0] if len(familiar) == 1 else name, name)
    short_names = [short for short, _ in found.values()]
    return {
        column: short if short_names.count(short) == 1 else name
        for column, (short, name) in found.items()
    }


def scale_in_header(column: str) -> Scale | None:
    """`valence (1-9)` states its scale."""
    if found := _RANGE.search(unicodedata.normalize("NFKC", column)):
        low, high = (float(end.replace("−", "-")) for end in found.groups())
        return Scale(low, high) if low < high else None
    return None


def check_within(table: TextTable, column: str, values: Floats, scale: Scale | None) -> None:
    if scale is None:
        return
    if len(outside := np.flatnonzero(~scale.holds(values))):
        raise table.error(
            outside[0],
            column,
            f"{values[outside[0]]:g} is outside the scale of {scale.low:g} to {scale.high:g}. "
            "Correct the value or the scale; leave a missing rating empty.",
        )


def conventional_scale(values: Floats) -> Scale | None:
    """The usual scale that a whole study's values lie on, if they leave only one reading."""
    low, high = float(values.min()), float(values.max())
    # 1 to 10 has another middle than 0 to 10, but is thought of only once a 10 is given.
    usual = [*_CONVENTIONAL, *[Scale(1, 10)] * (high == 10)]
    if Scale(low, high) in usual and len(values) >= 20:
        return Scale(low, high)
    rivals = [
        scale
        for scale in usual
        if scale.low <= low and high <= scale.high and high - low >= 0.4 * (scale.high - scale.low)
    ]
    # Scales that share a neutral point split ratings into the same low and high.
    if len({scale.low + scale.high for scale in rivals}) != 1:
        return None
    tightest = min(rivals, key=lambda scale: scale.high - scale.low)
    return tightest if high - low >= 0.6 * (tightest.high - tightest.low) else None


def on_a_smaller_scale(values: Floats, whole: Scale) -> bool:
    """Whether one person's values look like those of another scale than everyone's."""
    low, high, width = values.min(), values.max(), whole.high - whole.low
    holding = [scale.high - scale.low for scale in _CONVENTIONAL if scale.holds(values).all()]
    if not holding or not ((low < values) & (values < high)).any():
        return False
    own = Scale(low, high) if Scale(low, high) in _CONVENTIONAL else conventional_scale(values)
    if own and abs(own.low + own.high - whole.low - whole.high) / 2 > width / 5:
        return own.high - own.low < width / 2
    return min(holding) < width / 5
