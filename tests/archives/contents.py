"""A small simulated study with a row in every table that an archive holds."""

import io

import numpy as np

from processing.readers.ratings_trace import ReadRatings, Trace
from processing.study import Rating
from studies.access import audit
from studies.access.tokens import digest
from studies.archives.inventory import archived_tables, columns, rows_of
from studies.collection import links
from studies.jobs.models import LogLine
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Annotation, Channel, Edit, RatingFile
from studies.screening.models import Comment, Scene
from studies.sharing.disclosure import Disclosure
from studies.sharing.shared_videos import admits_watchers
from studies.stimuli.models import MediaContent, Subtitles
from studies.visits.models import KeptRatings, KeptRule, Misfiling, Timebase
from studies.visits.ties import tie_recording, tie_trials
from tests import examples
from tests.cast import work

CODE = "Zq-7731"
TRAIT = "plays the theorbo"
FILE_NAME = "tuesday-morning.csv"
AS_RATER = 6.123456789


def fill(study, user):
    """Returns the participant who is mentioned all over it."""
    trial = examples.trial(study)
    person, other = trial.visit.participant, study.participants.last()
    person.code, person.attributes = CODE, {"hobby": TRAIT}
    person.save()
    other.attributes = {"partner": CODE}
    other.save()
    channel = Channel.objects.filter(recording__visit=trial.visit).first()
    Edit.objects.create(channel=channel, action="artefact", from_s=1, to_s=2, author=user)
    _keep_ratings(trial.visit, FILE_NAME, Trace("liking", np.array([3.0]), None))
    tie_recording(channel.recording, Timebase.PLACED)
    tie_trials([trial], channel.recording_id)
    Misfiling.objects.create(owner=other, under=person)
    KeptRule.objects.create(study=study, answers={"orders": f"{CODE}/1: a, b\nall: b, a"})
    study.kept_answers.create(likeness="0" * 64, answers={"rate_hz": 100})
    given = np.array([AS_RATER])
    own = Trace("liking", np.array([2.0, 3.0]), np.array([0.0, 1.0]))
    _keep_ratings(other.visits.get(), "pair.csv", own, Trace("liking", given, None, rater=CODE))
    rating = Rating("liking", given, None, None, CODE)
    Annotation.from_rating(other.visits.get().trials.first(), rating).save()

    study.stimuli.update(duration_s=20)
    task = study.rating_tasks.create()
    task.videos.add(trial.stimulus)
    token = links.make_links(task, user, [CODE], 1)[CODE].split("/")[2]
    links.consent(links.open_link(token), digest(task.consent_text))
    Scene.objects.create(stimulus=trial.stimulus, name="Opening", start_s=0, end_s=4, author=user)
    np.savez(curves := io.BytesIO(), loudness=np.zeros(3))
    MediaContent.objects.update_or_create(
        stimulus=trial.stimulus, defaults={"cuts_s": [1.5], "packed_curves": curves.getvalue()}
    )
    Subtitles.objects.create(stimulus=trial.stimulus, name="a.srt", lines=[[1, 2, "Run!"]])
    Comment.objects.create(stimulus=trial.stimulus, start_s=2, text=f"{CODE.lower()} jumps here")

    shown = Disclosure().recalling(study, for_real=True)
    admits_watchers(shown, trial.stimulus, range(person.pk, person.pk + 5))

    job = start_preprocessing(study, user)
    work()
    LogLine.objects.create(job=job, text=f"{FILE_NAME} has a gap.")
    study.jobs.filter(pk=job.pk).update(title=f"Import {CODE}.zip", message=f"Skipped {CODE}_b.")
    audit.record(study, user, "Edited a participant", f"{CODE} {TRAIT}", person.pk)
    audit.record(study, user, "Added files", f"Some of {CODE}")
    examples.finished_analysis(study, measure="valence")
    series = study.series.create(kind="sweep", varied="window_s", title="By window")
    run = quick_run(study)
    study.runs.filter(pk=run.pk).update(series=series)
    return person


def _keep_ratings(visit, name, *traces):
    kept = KeptRatings.from_file(visit, ReadRatings(name, "table", traces))
    content = f"{name} {[trace.rater for trace in traces]}".encode()
    file = examples.stored_file(visit.participant.study, content, name)
    kept.original, kept.offset_s = RatingFile.objects.create(visit=visit, file=file), 5
    kept.save()


def quick_run(study, **settings):
    return examples.finished_run(study, features=["statistics"], **settings)


def plain_values(study, but=()):
    """Every archived table's values, apart from ids and keys."""
    values = {}
    for model in archived_tables():
        names = {field.name for field in columns(model) if not field.is_relation}
        if (
            names := sorted(names - {"id", "key", "token_digest"})
        ) and model._meta.label not in but:
            values[model] = list(rows_of(model, study).order_by("pk").values_list(*names))
    return values
