from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from processing.analysis import AnalysisQuestion
from processing.analysis.attributes import Attributes
from processing.analysis.quantities import list_quantities
from processing.analysis.settings import EVERY_MEASURE, EVERY_RATING, VIDEO_EVENTS
from processing.evaluation.outline import Outline
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.study import TrialRole
from studies.access.models import Study
from studies.analyses.background import marker_labels
from studies.catalog.models import Trial, Visit
from studies.pages.settings_form import SettingsForm
from studies.quality.saved_settings import saved_cleaning
from studies.runs.outline import study_outline

_FIRST = ("measure", "against", "by")
_OF_A_KIND = {
    Kind.EDA: ("latency_from_s", "latency_to_s", "scoring"),
    Kind.PUPIL: ("correct_pupil",),
}


class AnalysisForm(SettingsForm):
    """Offers only what this study has. `earlier` are the settings of one that is being changed."""

    def __init__(
        self, data: Any, study: Study, question: AnalysisQuestion, earlier: Mapping[str, Any]
    ) -> None:
        outline = study_outline(study)
        options = _options(study, outline)
        initial = _usual(outline, options) | saved_cleaning(study) | dict(earlier)
        if (
            "against" not in question.settings.model_fields
            and "by" not in question.settings.model_fields
        ):
            initial["measure"] = earlier.get("measure", "")
        elif "by" in question.settings.model_fields and not earlier.get("measure"):
            initial["measure"] = EVERY_RATING if outline.dimensions else EVERY_MEASURE
        super().__init__(question.settings, data, options, initial=initial)
        for name, schema in self.schemas.items():
            field: Any = self.fields[name]
            if (source := schema.get("options")) is None:
                continue
            if not options[source] and name not in _FIRST:
                del self.fields[name]
                continue
            # One made by a command may name what no list here does.
            given = earlier.get(name) or []
            unlisted = [
                each
                for each in ([given] if isinstance(given, str) else given)
                if not field.valid_value(each)
            ]
            blank = [("", "Automatic")] * (source == "channels")
            field.choices = [*blank, *options[source], *_as_choices(unlisted)]
        self.order_fields(_FIRST)
        self._offer_only_what_applies(study, outline)

    def _offer_only_what_applies(self, study: Study, outline: Outline) -> None:
        idle = [n for kind, names in _OF_A_KIND.items() if kind not in outline.kinds for n in names]
        for name in [*idle, *["words"] * ("events" not in self.fields)]:
            self.fields.pop(name, None)
        if "baseline" in self.fields:
            self.fields["baseline_s"].widget.attrs["data-when"] = "baseline=before"
            self.fields["change"].widget.attrs["data-when"] = "baseline=before rest"
            if not Trial.objects.of(study).filter(role=TrialRole.BASELINE).exists():
                baseline: Any = self.fields["baseline"]
                baseline.choices = [each for each in baseline.choices if each[0] != "rest"]


def _as_choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def _options(study: Study, outline: Outline) -> dict[str, list[Any]]:
    by_signal = defaultdict(list)
    for each in list_quantities(outline):
        by_signal[each.signal].append((each.key, each.label))
    measures = list(by_signal.items())
    screens = [(EVERY_RATING, "Every rating (the manipulation check)")] * bool(outline.dimensions)
    screens.append((EVERY_MEASURE, "Every measure at once"))
    attributes = Attributes(outline.attributes)
    scores = _as_choices(filter(attributes.is_numeric, attributes.names))
    markers = marker_labels(study)
    visits = Visit.objects.of(study).order_by().values("name").distinct().count()
    counts = {
        "condition": len(outline.conditions),
        "stimulus": len(outline.stimuli),
        "visit": visits,
    }
    factors = [(name, name.capitalize()) for name, count in counts.items() if count > 1]
    factors.append(("event", "Marker or moment"))
    return {
        "measures": measures,
        "screens": [*screens, *measures],
        "related": [*measures, *[("Participants' scores", scores)] * bool(scores)],
        "factors": factors
        + _as_choices(name for name in attributes.names if name not in dict(factors)),
        "scores": scores,
        "markers": _as_choices(markers),
        "events": [(name, name.replace("-", " ").capitalize()) for name in VIDEO_EVENTS]
        * study.stimuli.exclude(original=None, subtitles=None, scenes=None).exists(),
        "conditions": _as_choices(outline.conditions),
        "stimuli": _as_choices(outline.stimuli),
        "channels": [(key, channel_label(key)) for key in outline.channels],
    }


def _usual(outline: Outline, options: Mapping[str, list[Any]]) -> dict[str, Any]:
    """For a relation, the body against arousal."""
    keys = [each.key for each in list_quantities(outline) if not each.is_response]
    bodily = sorted((key for key in keys if "." in key), key=lambda key: key != "eda.phasic_mean")
    related = [key for _, group in options["related"] for key, _ in group]
    return {
        "measure": "".join([*bodily, *keys][:1]),
        "against": "arousal" if "arousal" in outline.dimensions else "".join(related[-1:]),
        "by": [name for name, _ in options["factors"][:1] if name != "event"],
    }
