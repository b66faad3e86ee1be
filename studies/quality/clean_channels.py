"""Cleaning a visit's channels for the heat map and the viewer, through the cache that runs use."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.clean import Cleaning
from processing.features.settings import CleaningSettings
from processing.kinds import Kind
from processing.signals import Floats, Mask, Span
from studies.access.models import Study
from studies.catalog.models import Visit
from studies.files.store import keep
from studies.jobs.attempt import Attempt
from studies.quality.layers import merged, stage_layers
from studies.quality.models import Layer, Review
from studies.quality.saved_settings import saved_cleaning
from studies.recordings.loading import readable
from studies.recordings.models import Channel

FORMAT_VERSION = 1
_WORST_STRETCH_S = 10


@dataclass(frozen=True)
class Subject:
    """A channel with all that its review depends on."""

    channel: Channel
    cleaning: Cleaning
    trials: list[Span]
    other_pieces: list[Span]

    @property
    def key(self) -> str:
        facts = (FORMAT_VERSION, self.cleaning.key, self.trials, self.other_pieces)
        return hashlib.sha256(repr(facts).encode()).hexdigest()


def cleaning_settings(study: Study) -> CleaningSettings:
    return CleaningSettings(**saved_cleaning(study))


def outdated(visit: Visit, settings: CleaningSettings, also: Collection[int] = ()) -> list[Subject]:
    """The channels whose review is absent or old. An excluded one counts only if in `also`."""
    # In the order in which runs read them, so that the two share cached cleaning.
    rows = Channel.objects.filter(recording__visit=visit).order_by("name", "array__sha256")
    signals = {channel: channel.signal() for channel in readable(rows)}
    in_use = [signal for channel, signal in signals.items() if not channel.excluded_reason]
    trials = sorted((t.start_s, t.end_s) for t in visit.trials.filter(excluded_reason=""))
    done = set(Review.objects.filter(channel__in=rows).values_list("channel", "key"))
    subjects = []
    for channel, own in signals.items():
        if own.kind is Kind.TRIGGER or (channel.excluded_reason and channel.pk not in also):
            continue
        pieces = [
            (other.start_s, other.end_s)
            for other in in_use
            if other is not own
            and (other.kind, other.name.casefold()) == (own.kind, own.name.casefold())
        ]
        subjects.append(Subject(channel, Cleaning(own, in_use, settings), trials, pieces))
    return [subject for subject in subjects if (subject.channel.pk, subject.key) not in done]


def review(attempt: Attempt, subject: Subject, cleaned: Cleaned) -> None:
    """Saved at once, so that the heat map fills as the job goes. Release unused files after."""
    recording, edits = subject.channel.recording, subject.cleaning.signal.edits
    score, worst_s, reason = _assess(subject, cleaned)
    row = Review(
        channel=subject.channel,
        key=subject.key,
        score=score,
        worst_s=recording.file_time(worst_s),
        reason=reason,
        problem=cleaned.problem,
        added_beats_s=[recording.file_time(time_s) for time_s in edits.added_beats_s],
        removed_beats_s=[recording.file_time(time_s) for time_s in edits.removed_beats_s],
    )
    staged = list(stage_layers(cleaned, recording, attempt.scratch))
    with attempt.writing():
        if not Channel.objects.select_for_update().filter(pk=subject.channel.pk).first():
            return
        Review.objects.filter(channel=subject.channel).delete()
        row.save()
        for layer, file in staged:
            layer.review, layer.file = row, keep(attempt.study, file)
        Layer.objects.bulk_create(layer for layer, _ in staged)


def _assess(subject: Subject, cleaned: Cleaned) -> tuple[float, float, str]:
    """The mean quality during trials, its worst moment and what is wrong there.

    Time that no piece recorded counts as 0, and is the worst place if it costs the most.
    """
    quality = cleaned.quality
    own = [(quality.start_s, quality.end_s)]
    times_s = _seconds(subject.trials)
    times_s = times_s[_inside(times_s, own) | ~_inside(times_s, subject.other_pieces)]
    if not len(times_s):
        times_s = _seconds(own)
    recorded = _inside(times_s, own)
    missed_s, times_s = times_s[~recorded], times_s[recorded]
    places = (times_s - quality.start_s).astype(int).clip(0, len(quality.values) - 1)
    values = quality.values[places]
    score = float(values.sum() / len(recorded))
    lost = np.append(0, np.cumsum(1 - values))
    if len(missed_s) > lost[-1]:
        return score, missed_s[0], f"{len(missed_s):,} s of trials not recorded"

    reach = _WORST_STRETCH_S / 2
    first, stop = np.searchsorted(times_s, [times_s - reach, times_s + reach])
    # Of equally bad stretches, the one centred on its worst second.
    worst_s = times_s[np.lexsort([values, -(lost[stop] - lost[first]).round(3)])[0]]
    return score, worst_s, cleaned.reason(worst_s - reach, worst_s + reach)


def _seconds(spans: Sequence[Span]) -> Floats:
    """About one moment a second, and at least one in each span."""
    moments = [
        np.linspace(start, end, 2 * max(round(end - start), 1) + 1)[1::2]
        for start, end in merged(spans).T
    ]
    return np.concatenate([[], *moments])


def _inside(times_s: Floats, spans: Sequence[Span]) -> Mask:
    starts, ends = merged(spans)
    return np.asarray(np.searchsorted(starts, times_s, "right") > np.searchsorted(ends, times_s))
