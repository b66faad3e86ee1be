"""A study's saved preprocessing settings, which new runs start from too."""

from typing import Any

from processing.features.settings import CleaningSettings, PreprocessSettings
from processing.settings import Settings
from studies.access.models import Study
from studies.quality.models import Preprocessing


def saved_settings(study: Study) -> dict[str, Any]:
    saved = Preprocessing.objects.of(study).values_list("settings", flat=True).first()
    return PreprocessSettings().model_dump(mode="json") | (saved or {})


def saved_cleaning(study: Study, taken_by: type[Settings] = CleaningSettings) -> dict[str, Any]:
    """Those that decide what quality review shows, as far as a settings class has them."""
    saved = saved_settings(study)
    names = CleaningSettings.model_fields.keys() & taken_by.model_fields
    return {name: saved[name] for name in names}
