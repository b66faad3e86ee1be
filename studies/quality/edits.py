"""A reviewer's edits and exclusions. They are rows beside the recording, which never changes."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Floats, Mask, Span
from studies.access import audit
from studies.access.models import Study, User
from studies.catalog.models import Participant, Trial
from studies.quality.layers import BEATS, MARK_LABELS, read_marks
from studies.quality.models import Layer, Review
from studies.quality.preprocessing import start_cleaning
from studies.recordings.models import Channel, Edit

KINDS_WITH_BEATS = (Kind.ECG, Kind.PPG)
PLACED_BEATS = "Placed by hand"
_SAME_BEAT_S = 0.1  # as cleaning takes it
_ROUNDING_S = 1e-6


def beats_shown(channel: Channel, layers: Sequence[Layer], span: Span) -> dict[str, Floats] | None:
    """By label, with the edits made and undone since it was cleaned. None if there are too many."""
    recording, edits = channel.recording, channel.signal().edits
    found: dict[str, Floats] = {BEATS: np.empty(0)}
    for layer in layers:
        if layer.form == Layer.Form.BEATS:
            if (times_s := read_marks(layer, recording, span)) is None:
                return None
            found[MARK_LABELS[layer.name]] = times_s
    review = getattr(channel, "review", None) or Review(added_beats_s=[], removed_beats_s=[])
    were_added = recording.visit_time(np.array(review.added_beats_s))
    were_removed = recording.visit_time(np.array(review.removed_beats_s))
    added = np.array(edits.added_beats_s)
    found[BEATS] = np.union1d(found[BEATS], were_removed)
    gone = np.concatenate([were_added, edits.removed_beats_s])
    found = {
        label: times_s[~_near(times_s, gone, _ROUNDING_S) & ~_near(times_s, added, _SAME_BEAT_S)]
        for label, times_s in found.items()
    }
    found[PLACED_BEATS] = np.sort(added)
    marked = np.array(edits.artefacts).reshape(-1, 2)
    return {label: _outside(_within(times_s, span), marked) for label, times_s in found.items()}


def _near(times_s: Floats, others_s: Floats, reach_s: float) -> Mask:
    first, stop = np.searchsorted(np.sort(others_s), [times_s - reach_s, times_s + reach_s])
    return np.asarray(stop > first)


def _within(times_s: Floats, span: Span) -> Floats:
    return times_s[(times_s >= span[0]) & (times_s <= span[1])]


def _outside(times_s: Floats, spans: Floats) -> Floats:
    inside = (times_s[:, None] >= spans[:, 0]) & (times_s[:, None] < spans[:, 1])
    return times_s[~inside.any(axis=1)]


@transaction.atomic
def make_edit(channel: Channel, user: User, action: str, from_s: float, to_s: float) -> Edit:
    """Times are on the visit clock. Raises InputError for an edit that would change nothing."""
    place = channel.recording.file_time
    if action == Edit.Action.ARTEFACT:
        start_s, end_s = np.clip(sorted([from_s, to_s]), *channel.span_s).tolist()
        if (end_s - start_s) * channel.rate_hz < 1:
            raise InputError("Choose a span that holds at least one sample of the recording.")
        times_s = place(start_s), place(end_s)
    elif channel.kind not in KINDS_WITH_BEATS:
        raise InputError("Beats can be edited on ECG and pulse channels only.")
    elif not hasattr(channel, "review"):
        raise InputError("Clean this channel first, so that its beats are found.")
    elif action == Edit.Action.ADD_BEAT:
        _check_free(channel, from_s)
        times_s = place(from_s), place(from_s)
    else:
        near = _beats_near(channel, from_s)
        if not near:
            raise InputError("There is no beat there. Put the cursor on one.")
        beat_s = min(near, key=lambda time_s: abs(time_s - from_s))
        own_s = _own_time(channel, beat_s)
        if action == Edit.Action.MOVE_BEAT:
            _check_free(channel, to_s, but=beat_s)
        times_s = own_s, place(to_s) if action == Edit.Action.MOVE_BEAT else own_s
    edit = channel.edits.create(action=action, from_s=times_s[0], to_s=times_s[1], author=user)
    _edited(channel, user, str(edit), edit)
    return edit


def _beats_near(channel: Channel, time_s: float) -> list[float]:
    span = time_s - _SAME_BEAT_S, time_s + _SAME_BEAT_S
    found = beats_shown(channel, list(channel.review.layers.select_related("file")), span) or {}
    return [beat_s for times_s in found.values() for beat_s in times_s.tolist()]


def _check_free(channel: Channel, time_s: float, but: float | None = None) -> None:
    start_s, end_s = channel.span_s
    if not start_s <= time_s < end_s:
        raise InputError("That is outside the recording.")
    if any(start <= time_s < end for start, end in channel.signal().edits.artefacts):
        raise InputError("That is inside a marked artefact. Undo the mark to put a beat there.")
    if set(_beats_near(channel, time_s)) - {but}:
        raise InputError(f"There is already a beat within {_SAME_BEAT_S:g} s. Move that one.")


def _own_time(channel: Channel, beat_s: float) -> float:
    """A beat that was placed by hand is known by its edit's exact time."""
    recording = channel.recording
    placed = {recording.visit_time(edit.to_s): edit.to_s for edit in channel.edits.all()}
    return placed.get(beat_s, recording.file_time(beat_s))


@transaction.atomic
def undo_edit(edit: Edit, user: User) -> int:
    """Later edits of the beat that it placed go with it. Returns how many were undone."""
    undone = [edit]
    follow_ups = (Edit.Action.MOVE_BEAT, Edit.Action.DELETE_BEAT)
    for later in edit.channel.edits.filter(pk__gt=edit.pk, action__in=follow_ups):
        placed_one = undone[-1].action in (Edit.Action.ADD_BEAT, Edit.Action.MOVE_BEAT)
        if placed_one and later.from_s == undone[-1].to_s:
            undone.append(later)
    Edit.objects.filter(pk__in=[each.pk for each in undone]).delete()
    _edited(edit.channel, user, "Undid an edit", edit)
    return len(undone)


def _edited(channel: Channel, user: User, action: str, edit: Edit) -> None:
    visit = channel.recording.visit
    detail = f"{visit}: {channel} at {channel.recording.visit_time(edit.from_s):.3f} s"
    audit.record(visit.participant.study, user, action, detail, visit.participant_id)
    start_cleaning(visit.participant.study, user, visit.pk, channel.pk)


@transaction.atomic
def set_exclusion(study: Study, user: User, row: Channel | Trial | Participant, reason: str) -> str:
    """No reason includes it again. Returns a sentence on what was done."""
    row.excluded_reason = reason
    row.save(update_fields=["excluded_reason"])
    if isinstance(row, Participant):
        name, person_id = row.code, row.pk
    else:
        visit = row.visit if isinstance(row, Trial) else row.recording.visit
        name, person_id = f"{row} ({visit})", visit.participant_id
        if Review.objects.filter(channel__recording__visit=visit).exists():
            start_cleaning(study, user, visit.pk)
    noun = type(row).__name__.lower()
    action = f"Excluded a {noun}" if reason else f"Included a {noun} again"
    audit.record(study, user, action, f"{name}: {reason}" if reason else name, person_id)
    return f"{name} is {'excluded' if reason else 'included again'}."
