"""What can be measured of an event: a rating, a feature, or its skin conductance response."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from processing.analysis.settings import EVERY_MEASURE, EVERY_RATING, RESPONSE_PREFIX
from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.features.axes import is_first_axis, sensor_axes
from processing.features.catalogue import check_names, choose
from processing.features.definitions import Feature
from processing.features.skin_responses import SCORES
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.names import fold
from processing.wording import lowered

_RESPONSE_SCORES = [
    replace(score, name=RESPONSE_PREFIX + score.name, label=f"Event-related {score.label.lower()}")
    for score in SCORES
]


@dataclass(frozen=True)
class Quantity:
    key: str  # "arousal", or "eda.tonic_mean"
    channel: str = ""  # none for a rating
    feature: Feature | None = None
    of_all_axes: bool = False  # of the study's only sensor of its kind, though keyed by one axis

    @property
    def signal(self) -> str:
        key = self.channel.partition(":")[0] if self.of_all_axes else self.channel
        return channel_label(key) if key else "Ratings"

    @property
    def is_response(self) -> bool:
        return self.feature in _RESPONSE_SCORES

    @property
    def label(self) -> str:
        """As a heading."""
        if self.feature is None:
            return f"Rated {self.key}"
        if self.feature.label == self.signal:
            return self.feature.label
        return f"{self.signal}: {lowered(self.feature.label)}"

    @property
    def words(self) -> str:
        """Within a sentence."""
        if self.feature is None or ": " not in self.label:
            return lowered(self.label)
        return f"{lowered(self.feature.label)} ({lowered(self.signal)})"


def list_quantities(outline: Outline, features: Sequence[str] = ("standard",)) -> list[Quantity]:
    check_names(features, outline.kinds)
    found = [Quantity(name) for name in sorted(outline.dimensions, key=_valence_first)]
    for channel, kind in sorted(outline.channels.items(), key=lambda each: [*Kind].index(each[1])):
        chosen = choose(kind, features).items()
        first = is_first_axis(channel, outline.channels)
        own = [
            feature
            for feature, group in chosen
            if group.applies(channel, outline.channels) and (first or not group.whole_sensor)
        ]
        if not chosen and "standard" in features:
            own = list(choose(kind, ["mean"]))
        scores = _RESPONSE_SCORES * (kind is Kind.EDA)
        alone = len(sensor_axes(channel, outline.channels)) == [*outline.channels.values()].count(
            kind
        )
        whole = [feature for feature, group in chosen if group.whole_sensor and alone]
        found += [
            Quantity(f"{channel}.{each.name}", channel, each, each in whole)
            for each in [*scores, *own]
        ]
    return found


def measure_words(key: str) -> str:
    """For a measure as it was asked for, without the study that would tell whether it exists."""
    channel = key.rpartition(".")[0]
    if (kind := channel.partition(":")[0]) in list(Kind):
        for each in list_quantities(Outline({channel: Kind(kind)}, {}, ()), ["all"]):
            if each.key == key:
                return each.words
    return {EVERY_MEASURE: "every measure", EVERY_RATING: "every rating"}.get(key, key)


def _valence_first(name: str) -> tuple[bool, bool, str]:
    return name != "valence", name != "arousal", name


def chosen_quantities(outline: Outline, measure: str) -> list[Quantity]:
    """No name means the ratings or, without any, everything."""
    usual = list_quantities(outline)
    if not usual:
        raise InputError("The study has no ratings or signals to analyse. Add them first.")
    ratings = [each for each in usual if not each.channel]
    if measure in outline.dimensions or measure not in ("", EVERY_RATING, EVERY_MEASURE):
        return [quantity_named(outline, measure)]
    if measure == EVERY_RATING and not ratings:
        raise InputError("The study has no ratings. Choose a bodily measure.")
    return usual if measure == EVERY_MEASURE else ratings or usual


def quantity_named(outline: Outline, typed: str, others: Iterable[str] = ()) -> Quantity:
    """`others` are further names that would have done, for the refusal to suggest."""
    every = {each.key: each for each in list_quantities(outline, ["all"])}
    alike = [typed] if typed in every else [key for key in every if fold(key) == fold(typed)]
    if len(alike) == 1:
        return every[alike[0]]
    names = [*every, *others]
    close = [key for key in every if typed in key.rsplit(".", 1)][:6]
    close = close or difflib.get_close_matches(typed, names)
    examples = close or [each.key for each in list_quantities(outline)][:6]
    advice = f" Try {', '.join(examples)}." if examples else ""
    raise InputError(f"The study has no measure “{typed}”.{advice}")
