"""Small simulated contents for a study, stored as an import would store them."""

import io

from PIL import Image

from processing.evaluation.settings import RunSpec
from processing.layouts.plan import PlacedRecording
from processing.readers.recording import Channel as ReadChannel
from processing.readers.recording import Recording
from processing.simulation import simulate_study
from studies.analyses.start_analysis import analyse_here
from studies.catalog.models import Trial
from studies.files.store import keep, stage, temporary_folder
from studies.jobs.perform import jobs_run_here
from studies.recordings.models import Channel
from studies.recordings.saving import save_recording, save_trials, stage_recording
from studies.runs.start_run import start_run


def populate(study, simulated=None, **simulation):
    """Stores a `processing.study.Study`; by default a quick simulated one."""
    defaults = {"participants": 4, "clips": 3, "clip_s": 20, "channels": ("eda",)}
    for source in (simulated or simulate_study(**defaults | simulation)).visits:
        participant, _ = study.participants.get_or_create(code=source.participant)
        visit = participant.visits.create(name=source.name)
        save_trials(visit, source.trials)
        channels = tuple(
            ReadChannel(s.name, s.kind, s.unit, s.values, s.rate_hz, s.start_s)
            for s in source.signals
        )
        with temporary_folder(study) as scratch:
            (original := scratch / "body.csv").write_text(f"simulated {participant}")
            placed = PlacedRecording("body.csv", Recording("table", channels), (original,))
            save_recording(visit, stage_recording(placed, scratch))
    return study


def stored_file(study, content=b"0123456789", name="example.bin"):
    with temporary_folder(study) as scratch:
        (path := scratch / "file").write_bytes(content)
        return keep(study, stage(path, name))


def trial(study):
    """A stimulus trial with media, ratings and signals; an empty study is populated first."""
    if not Trial.objects.of(study).exists():
        populate(study)
        study.stimuli.update(
            playable=stored_file(study), media_type="video/mp4", form="video", duration_s=20
        )
    return Trial.objects.of(study).filter(role="stimulus").order_by("pk").first()


def channel(study):
    trial(study)
    return Channel.objects.of(study).first()


def finished_run(study, target="valence", method="features", protocol="", **settings):
    trial(study)
    with jobs_run_here():
        run = start_run(
            study, None, RunSpec(method, target, protocol, {"keep_model": True} | settings)
        )
    run.refresh_from_db()
    return run


def finished_analysis(study, question="differences", **settings):
    trial(study)
    return analyse_here(study, question, settings)


def picture():
    Image.new("RGB", (8, 8), "teal").save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
