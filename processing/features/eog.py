"""EOG features."""

import re
from dataclasses import replace

from processing.features.blinks import BLINKS
from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve

_ACTIVITY = Feature(
    "eye_activity",
    "Eye activity",
    "{unit}/s",
    "Root mean square of the signal's slope, from 0.1 to 20 Hz.",
    shortest_window_s=0.5,
    reach_s=10,
)

# Electrodes beside the eyes see glances, which would pass for blinks.
_SIDEWAYS = re.compile(r"horiz|h[\W_]?eog|eog[\W_]?h\b")
_BLINKS = replace(BLINKS, applies=lambda channel, channels: not _SIDEWAYS.search(channel))

FAMILY = Family(
    "processing.cleaning.eyes:clean_eog",
    (group("eye_movement", {_ACTIVITY: of_curve("activity", "rms")}), _BLINKS),
)
