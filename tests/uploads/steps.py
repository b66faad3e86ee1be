"""What a researcher does on the way from files to a study."""

import json

import numpy as np

from studies.catalog.models import Trial
from studies.recordings.models import Channel
from studies.uploads.models import Batch
from tests.cast import work

ADD = "/s/films/add/"
PAGES = "/s/films/participants/"


def announce(cast, *files):
    response = cast.editor.post(f"{ADD}files/", json.dumps(files), "application/json")
    return response.json()["files"]


def put(cast, reply, offset, content):
    return cast.editor.put(f"{ADD}files/{reply['id']}/?offset={offset}", content)


def drop(cast, files):
    for name, text in files.items():
        content = text.encode() if isinstance(text, str) else text
        put(cast, announce(cast, {"name": name, "size": len(content)})[0], 0, content)
    return Batch.objects.latest("pk")


def run(cast, url, data=None):
    response = cast.editor.post(url, data)
    jobs = work()
    assert jobs, response.text
    assert {job.state for job in jobs} == {"done"}, [job.message for job in jobs]
    return jobs[0]


def review(cast, files):
    batch = drop(cast, files)
    run(cast, f"{ADD}{batch.pk}/survey/")
    return batch


def correct(cast, batch, content, /, **changes):
    """Sends a set's form as the page shows it, with `changes` by field or by column."""
    sets = cast.editor.get(batch.get_absolute_url()).context["sets"]
    form = next(one["form"] for one in sets if one["set"].content == content)
    shown = {field.name: field.value() for field in form if field.value() is not None}
    columns = {seen.name: f"column{n}" for n, seen in enumerate(form.preview.columns)}
    shown |= {columns.get(name, name): value for name, value in changes.items()}
    return run(cast, f"{ADD}sets/{form.file_set.pk}/correct/", shown)


def confirm(cast, batch):
    return run(cast, f"{ADD}{batch.pk}/confirm/")


def add(cast, files):
    return confirm(cast, review(cast, files))


def import_study(cast, files):
    """Returns the job, however it ended."""
    cast.editor.post(f"{ADD}{drop(cast, files).pk}/import/")
    return work()[0]


def table(**columns):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    header = ",".join(name.replace("_s", " (s)").replace("_1_9", " (1-9)") for name in columns)
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def eda(seconds=60, seed=0, start=0):
    times = np.arange(4 * seconds) / 4
    level = np.random.default_rng(seed).normal(5, 0.1, len(times)).round(3)
    return table(time_s=start + times, eda=level)


def ramp(seconds=60):
    """Valence that tells the time: 1 + t / 10."""
    times = np.arange(2 * seconds) / 2
    return table(time_s=times, valence_1_9=1 + times / 10)


def contents(study):
    """All that analyses see, with no database ids."""
    trials = [
        (
            str(trial.visit),
            str(trial),
            trial.duration_s,
            trial.emotion,
            sorted((row.dimension, row.rater, row.checksum) for row in trial.annotations.all()),
        )
        for trial in Trial.objects.of(study)
    ]
    channels = [(str(c.recording.visit), c.kind, c.span_s) for c in Channel.objects.of(study)]
    return sorted(trials), sorted(channels)
