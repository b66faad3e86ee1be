from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.cleaning.gaps import with_values
from processing.evaluation.settings import RunSpec
from processing.features.clean import Cleaning, clean
from studies.catalog.models import Trial
from studies.files.disk import checksum
from studies.quality import layers
from studies.quality.heat_map import heat_map
from studies.quality.models import Layer
from studies.quality.preprocessing import changed_since, start_preprocessing
from studies.recordings.models import Channel, Edit, Recording
from studies.runs.inputs import stale_reasons
from studies.runs.start_run import start_run
from tests.cast import work
from tests.examples import populate
from tests.quality.pages import downloaded, forbid, url


@pytest.fixture
def ecg(study):
    """On a clock that is shifted and drifts, as a second device's would."""
    channel = Channel.objects.filter(kind="ecg").first()
    Recording.objects.filter(pk=channel.recording_id).update(offset_s=1.37, drift_ppm=250)
    start_preprocessing(study)
    work()
    return Channel.objects.get(pk=channel.pk)


def stretch(cast, channel, start_s=30, end_s=40):
    return cast.viewer.get(url("stretch", channel.pk), {"from": start_s, "to": end_s}).json()


def beats(cast, channel):
    return stretch(cast, channel)["beats"]


def trace(figure, name):
    return next(found for found in figure["data"] if found.get("name") == name)


def edit(cast, channel, action, from_s, to_s=None):
    data = {"action": action, "from_s": from_s, "to_s": from_s if to_s is None else to_s}
    return cast.editor.post(url("edit", channel.pk), data)


def undo(cast, which="last"):
    return cast.editor.post(url("undo", getattr(Edit.objects, which)().pk))


def test_the_viewer_shows_the_samples_and_beats_that_runs_read(cast, ecg, monkeypatch):
    signal = ecg.signal()
    expected_s = clean(signal).marks["beats"].times_s
    forbid(monkeypatch, Cleaning)
    assert beats(cast, ecg) == pytest.approx(expected_s[(expected_s > 30) & (expected_s < 40)])
    raw = trace(stretch(cast, ecg, 30, 30.05), "Raw")
    samples = signal.index_at(np.array(raw["x"]) - 1e-5)
    assert np.all(np.diff(samples) == 1)
    assert raw["y"] == pytest.approx(signal.values[samples], abs=1e-4)
    assert cast.viewer.get(url("viewer", ecg.pk)).status_code == 200


@pytest.mark.parametrize("action", ["add_beat", "move_beat", "delete_beat"])
def test_a_beat_edit_shows_at_once_and_after_cleaning_and_is_undone(cast, ecg, action):
    before = beats(cast, ecg)
    one, between = before[3], (before[3] + before[4]) / 2
    times, expected = {
        "add_beat": ([between], sorted([*before, between])),
        "move_beat": ([one + 0.02, one + 0.05], [*before[:3], one + 0.05, *before[4:]]),
        "delete_beat": ([one - 0.02], [*before[:3], *before[4:]]),
    }[action]
    for change, wanted in (
        (lambda: edit(cast, ecg, action, *times), expected),
        (lambda: undo(cast), before),
    ):
        assert change().status_code == 200
        assert beats(cast, ecg) == pytest.approx(wanted)
        assert stretch(cast, ecg)["busy"]
        assert [job.state for job in work()] == ["done"]
        assert beats(cast, ecg) == pytest.approx(wanted)
        assert not stretch(cast, ecg)["busy"]
        found_s = clean(Channel.objects.get(pk=ecg.pk).signal()).marks["beats"].times_s
        assert found_s[(found_s > 30) & (found_s < 40)] == pytest.approx(wanted)
    assert checksum(ecg.array.path) == ecg.array.sha256


def test_undoing_a_move_takes_later_edits_of_that_beat_with_it(cast, ecg):
    before = beats(cast, ecg)
    edit(cast, ecg, "move_beat", before[3], before[3] + 0.03)
    work()
    edit(cast, ecg, "delete_beat", before[6])
    edit(cast, ecg, "delete_beat", before[3] + 0.03)
    assert len(work()) == 1
    assert len(beats(cast, ecg)) == len(before) - 2
    undo(cast, "first")
    assert beats(cast, ecg) == pytest.approx([*before[:6], *before[7:]])


def test_edits_that_would_do_nothing_are_refused(cast, ecg):
    one, two = beats(cast, ecg)[:2]
    eda = Channel.objects.filter(kind="eda").first()
    for response, complaint in (
        (edit(cast, ecg, "add_beat", one + 0.01), "already a beat"),
        (edit(cast, ecg, "move_beat", one, two), "already a beat"),
        (edit(cast, ecg, "delete_beat", (one + two) / 2), "no beat there"),
        (edit(cast, ecg, "add_beat", -5), "outside the recording"),
        (edit(cast, ecg, "artefact", 9000, 9001), "at least one sample"),
        (edit(cast, ecg, "artefact", "nan", 3), "two times in seconds"),
        (edit(cast, eda, "add_beat", 5), "ECG and pulse"),
    ):
        assert response.status_code in (400, 422)
        assert complaint in response.text
    assert not Edit.objects.exists()


def test_an_artefact_lowers_the_score_and_becomes_the_worst_place(cast, ecg, study):
    trial = ecg.recording.visit.trials.filter(role="stimulus")[1]
    span = trial.onset_s + 4, trial.onset_s + 16
    edit(cast, ecg, "artefact", *span[::-1])
    figure = stretch(cast, ecg, *span)
    assert figure["beats"] == []
    assert trace(figure, "Marked as artefact")["x"][:2] == pytest.approx(span, abs=1e-3)
    work()
    worst = heat_map(study).rows[0].worst
    assert (worst.channel_id, worst.reason) == (ecg.pk, "Marked as artefact")
    opened = cast.viewer.get(url("viewer", ecg.pk) + "?worst").context["spec"]
    assert span[0] < opened["at"] < span[1]

    cast.editor.post(url("exclude_trial", trial.pk), {"reason": "Sneezed"})
    work()
    assert Channel.objects.get(pk=ecg.pk).review.score > worst.score + 0.05


def test_trial_time_that_no_piece_recorded_counts_against_a_channel(cast, simulation):
    visit = simulation.study.visits[0]
    eda = next(signal for signal in visit.signals if signal.kind == "eda")
    half = len(eda.values) // 2
    early = replace(eda, values=eda.values[:half])
    late = replace(eda, values=eda.values[half:], start_s=early.end_s)
    visits = (
        replace(visit, participant="both", signals=(early, late)),
        replace(visit, participant="cut short", signals=(early,)),
    )
    start_preprocessing(populate(cast.study, replace(simulation.study, visits=visits)))
    work()
    short, both = (row.worst for row in heat_map(cast.study).rows)
    assert short.participant == "cut short"
    assert "not recorded" in short.reason
    assert short.score == pytest.approx(0.5, abs=0.1)
    assert both.score > 0.9


def test_each_edit_and_exclusion_makes_runs_stale_until_undone(cast, ecg, study):
    run = start_run(study, None, RunSpec("features", "arousal", "", {}))
    work()
    run.refresh_from_db()
    person = ecg.recording.visit.participant

    def stale():
        assert bool(changed_since(study)) == bool(stale_reasons(study, [run]))
        return " ".join(stale_reasons(study, [run]).get(run, []))

    for change in (("artefact", 30, 31), ("delete_beat", beats(cast, ecg)[0])):
        edit(cast, ecg, *change)
        assert person.code in stale()
        undo(cast)
        assert not stale()
    trial = Trial.objects.filter(visit__participant=person, role="stimulus").first()
    for noun, row in {"channel": ecg, "trial": trial, "participant": person}.items():
        address = url(f"exclude_{noun}", row.pk)
        assert "Give a reason" in cast.editor.post(address, {"reason": " "}, follow=True).text
        assert not stale()
        page = cast.editor.post(address, {"reason": "<b>Loose</b>"}, follow=True).text
        assert "&lt;b&gt;Loose" in page
        assert person.code in stale()
        cast.editor.post(address, {"include": ""})
        assert not stale()


def test_an_excluded_person_leaves_the_download_at_once(cast, preprocessed):
    person = preprocessed.participants.first()
    cast.editor.post(url("exclude_participant", person.pk), {"reason": "Asleep"})
    assert f"\n{person.code},".encode() not in downloaded(cast.viewer, "csv")
    assert heat_map(preprocessed).rows[-1].worst.participant == person.code


def test_a_visit_opens_on_the_channel_and_time_asked(cast, study):
    eda = Channel.objects.filter(kind="eda").first()
    address = url("visit", eda.recording.visit_id)
    page = cast.viewer.get(address, {"channel": "eda", "at": 50}, follow=True)
    assert page.context["channel"] == eda
    assert page.context["spec"]["span"] == (35, 65)
    assert "Not cleaned yet" in page.text
    for nonsense in ({"at": "inf"}, {"from": 9, "to": 2}, {"from": "x", "to": 1e9}):
        spec = cast.viewer.get(address, nonsense, follow=True).context["spec"]
        assert spec["span"] == spec["whole"]


def test_crowded_flags_are_few_to_draw_and_none_is_lost(ecg):
    layer = Layer.objects.filter(form="beats").first()
    starts = np.sort(np.random.default_rng(0).choice(3000, 2000, replace=False)) ** 2 / 250
    with layer.file.path.open("wb") as file:
        np.save(file, np.array([starts, starts + 0.001]))
    shown = layers.read_flags(layer, Recording(), (0, 36_000))
    assert shown.shape[1] <= layers.MOST_MARKS
    assert ((starts[:, None] >= shown[0]) & (starts[:, None] <= shown[1])).any(axis=1).all()


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 8))))
def test_merged_spans_cover_the_same_time_without_touching(pieces):
    starts, ends = layers.merged((start, start + length) for start, length in pieces)
    assert np.all(starts[1:] > ends[:-1])
    covered = {
        t for start, end in zip(starts, ends, strict=True) for t in range(int(start), int(end))
    }
    assert covered == {t for start, length in pieces for t in range(start, start + length)}


def test_dead_channels_without_trials_are_scored_and_can_be_viewed(cast, simulation):
    visit = simulation.study.visits[0]
    ecg, eda = visit.signals
    signals = (
        with_values(ecg, np.zeros(5000)),
        with_values(eda, np.append([1.0, 2.0], np.full(50, np.nan))),
    )
    bare = replace(visit, signals=signals, trials=())
    start_preprocessing(populate(cast.study, replace(simulation.study, visits=(bare,))))
    assert [job.state for job in work()] == ["done"]
    assert "The table has no rows" in cast.viewer.get(url("features")).text
    for cell, complaint in zip(heat_map(cast.study).rows[0].cells, ("flat", "usable"), strict=True):
        assert cell.score == 0
        assert complaint in cast.viewer.get(url("viewer", cell.channel_id) + "?worst").text


@pytest.mark.parametrize("length_s", [5, 30, 60])
def test_beats_are_drawn_on_their_peaks_at_any_zoom(cast, ecg, length_s):
    wave = clean(ecg.signal()).signal
    dots = trace(stretch(cast, ecg, 20, 20 + length_s), layers.BEATS)
    peaks = [wave.values[at - 3 : at + 4].max() for at in wave.index_at(np.array(dots["x"]))]
    assert dots["y"] == pytest.approx(peaks, rel=0.02)
