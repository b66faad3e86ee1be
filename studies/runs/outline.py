"""What a study holds, for planning a run without opening any of its files."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Count

from processing import study as plain
from processing.errors import InputError
from processing.evaluation.outline import Outline, TrialOutline
from processing.kinds import Kind
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.recordings.loading import included
from studies.recordings.naming import channel_keys


@until_changed
def study_outline(study: Study) -> Outline:
    rows = included(study)
    keys = sorted(set(channel_keys(rows.channels).values()))
    scales = (
        rows.annotations.filter(trial__role=plain.TrialRole.STIMULUS)
        .values_list("dimension", "scale_low", "scale_high")
        .annotate(uses=Count("pk"))
        .order_by("uses")
    )
    trials = rows.trials.filter(role=plain.TrialRole.STIMULUS).values_list(
        "visit__participant__code",
        "stimulus__code",
        "duration_s",
        "condition",
        "emotion",
        "visit__name",
        "onset_s",
        "resumed_s",
        "visit__started_at",
    )
    return Outline(
        {key: Kind.of_channel(key) for key in keys},
        # The commonest scale comes last, and so is the one kept.
        {name: None if low is None else plain.Scale(low, high) for name, low, high, _ in scales},
        tuple(TrialOutline(*trial) for trial in trials),
        dict(study.participants.values_list("code", "attributes")),
    )


def without_left_out(study: Study, settings: Mapping[str, Any]) -> dict[str, Any]:
    """An earlier run's settings, less those of its chosen people that runs now leave out."""
    if not (chosen := settings["participants"]):
        return dict(settings)
    outline = study_outline(study)
    left_out = set(outline.attributes).difference(outline.participants)
    if not (rest := [code for code in chosen if code not in left_out]):  # none would mean everyone
        raise InputError(
            "Everyone that this run chose is now excluded or has no consent. Choose other people."
        )
    return {**settings, "participants": rest}
