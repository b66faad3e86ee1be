"""A study's saved preprocessing settings, which new runs start from too."""

from typing import Any

from processing.features.settings import CleaningSettings, PreprocessSettings
from processing.settings import Settings
from processing.study import TrialRole
from processing.windows import window_that_fits
from studies.access.models import Study
from studies.quality.models import Preprocessing
from studies.recordings.loading import included

_USUAL = PreprocessSettings().model_dump(mode="json")


def saved_settings(study: Study) -> dict[str, Any]:
    saved = _saved(study)
    if "window_s" not in saved:
        durations_s = stimulus_durations_s(study)
        saved["window_s"] = window_that_fits(durations_s, _USUAL["window_s"])
    return _USUAL | saved


def saved_cleaning(study: Study, taken_by: type[Settings] = CleaningSettings) -> dict[str, Any]:
    """Those that decide what quality review shows, as far as a settings class has them."""
    saved = _USUAL | _saved(study)
    names = CleaningSettings.model_fields.keys() & taken_by.model_fields
    return {name: saved[name] for name in names}


def stimulus_durations_s(study: Study) -> list[float]:
    shown = included(study).trials.filter(role=TrialRole.STIMULUS)
    return list(shown.values_list("duration_s", flat=True))


def _saved(study: Study) -> dict[str, Any]:
    return Preprocessing.objects.of(study).values_list("settings", flat=True).first() or {}
