from datetime import UTC, datetime

import numpy as np
import pytest

from processing.alignment.ratings import attach_ratings
from processing.codes import KnownCodes
from processing.errors import InputError
from processing.readers.devices.events import read_events
from processing.readers.ratings import RatingOptions, read_ratings
from processing.readers.ratings_scales import conventional_scale
from processing.study import Scale, Trial

TRIALS = (Trial("sea", 10, 4), Trial("storm", 20, 4))


def attached(path, **context):
    trials, notes = attach_ratings(TRIALS, read_ratings(path), **context)
    found = {
        (trial.stimulus, rating.dimension): (rating.times_s.tolist(), rating.values.tolist())
        for trial in trials
        for rating in trial.ratings
    }
    return found, notes


def test_current_carma(saved):
    text = (
        "Time of Rating,01-Mar-2024 10:00:00\nMultimedia File,sea.mp4\nLower Label,calm\n"
        "Upper Label,excited\nMinimum Value,0\nMaximum Value,10\nNumber of Steps,9\n"
        "Second,Rating\n%%%%%%,%%%%%%\n0.5,1\n1,2.5\n"
    )
    (trace,) = read_ratings(saved(text)).traces
    assert (trace.dimension, trace.stimulus, trace.scale) == ("arousal", "sea", Scale(0, 10))
    assert (trace.times_s.tolist(), trace.values.tolist()) == ([0.5, 1], [1, 2.5])


def test_darma_has_two_dimensions_and_no_button(saved):
    text = (
        "Time of Rating,01-Mar-2024 10:00:00,,\nMultimedia File,sea.mp4,,\nMagnitude,1000,,\n"
        "Second,X,Y,B\n%%%%%%,%%%%%%,%%%%%%,%%%%%%\n0.5,-200,30,0\n1,-210,40,1\n"
    )
    file = read_ratings(saved(text), RatingOptions(dimensions={"X": "Valence"}))
    found = [(t.dimension, t.values[1], t.scale.low) for t in file.traces]
    assert found == [("valence", -210, -1000), ("y", 40, -1000)]


def test_real_rating_tools(real_data):
    def real(pattern):
        return read_ratings(next(real_data("formats").rglob(pattern)))

    (old,) = real("Wildlife.csv").traces
    assert (old.dimension, old.scale, old.values[1]) == ("valence", Scale(-100, 100), 27.7778)
    assert real("20211213T073640.csv").traces[0].times_s[:3].tolist() == [0, 0.151, 0.25454]

    pagan = real("Raw_Audio_Logs*")
    assert pagan.holds_several_people
    first = pagan.traces[0]
    assert (first.scale, first.values[[15, 16, 17]].tolist()) == (None, [0, -1, -3])

    valence, arousal = real("sub1_joystick*").traces
    assert (valence.values[0], arousal.scale, arousal.times_s[1]) == (5, Scale(0.5, 9.5), 0.066007)


def test_after_a_rewind_the_later_pass_counts(saved):
    times_s = [*range(8), 5.5, 6.5, 7.5, 8.5]
    text = "time (s),valence\n" + "".join(f"{t},{n}\n" for n, t in enumerate(times_s))
    (trace,) = read_ratings(saved(text)).traces
    assert trace.values.tolist() == [0, 1, 2, 3, 4, 5, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time (s),valence\n" + "".join(f"{n % 10},5\n" for n in range(30)), "times start again"),
        ("time (s),valence (1-9)\n0,5\n1,99\n", "line 3.*99 is outside the scale"),
        ("valence,arousal\n1,2\n3,4\n", "neither a time column nor a stimulus"),
        ("time,valence\n0,1\n5,1\n10,1\n15,1\n4000,1\n", "seconds or milliseconds"),
        ("stimulus,valence\nsea,1\nsea,2\n", "a second rating"),
    ],
)
def test_ambiguous_ratings_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_ratings(saved(text))


def test_details_above_the_header_are_not_the_header(saved):
    (trace,) = read_ratings(saved("Stimulus,storm\ntime,joy\n0,1\n0.5,2\n")).traces
    assert (trace.dimension, trace.values.tolist()) == ("joy", [1, 2])


@pytest.mark.parametrize("name", ["joystick.csv", "sea study.csv"])
def test_a_visits_trace_is_cut_and_never_padded(saved, name):
    text = "time,valence\n" + "".join(f"{second},{second}\n" for second in range(22))
    found, notes = attached(saved(text, name))
    assert found == {
        ("sea", "valence"): ([0, 1, 2, 3], [10, 11, 12, 13]),
        ("storm", "valence"): ([0, 1], [20, 21]),
    }
    assert notes == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("P01_Storm.csv", "time,arousal\n0,3\n0.5,4\n"),
        ("storm arousal.csv", "time_ms,rating\n0,3\n500,4\n"),
        ("a.csv", "stimulus,time,arousal\nstorm,0,3\nstorm,0.5,4\n"),
        ("a.csv", "stimulus,time,arousal\nstorm,20,3\nstorm,20.5,4\n"),
        ("a.csv", "time,arousal\n2024-03-01T10:00:20Z,3\n2024-03-01T10:00:20.5Z,4\n"),
    ],
)
def test_a_trace_finds_its_trial_on_any_clock(saved, name, text):
    found, _ = attached(saved(text, name), started_at=datetime(2024, 3, 1, 10, tzinfo=UTC))
    assert found == {("storm", "arousal"): ([0, 0.5], [3, 4])}


def test_a_misnamed_trial_file_is_not_taken_for_the_whole_visit(saved):
    found, notes = attached(saved("time,arousal\n0,3\n0.5,4\n", "strom.csv"))
    assert found == {}
    assert "matches no stimulus" in notes[0]


def test_other_raters_and_single_values_stay_apart(saved):
    text = "stimulus,rater,valence,emotion\nsea,,7,joy\nsea,R1,6,calm\nstorm,,2,fear\n"
    trials, _ = attach_ratings(TRIALS, read_ratings(saved(text)))
    assert [(r.rater, r.values[0], r.times_s) for r in trials[0].ratings] == [
        ("", 7, None),
        ("R1", 6, None),
    ]
    assert [trial.emotion for trial in trials] == ["joy", "fear"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("P01_clip10", "clip10"),
        ("Clip 01", "clip1"),
        ("P01_ratings", ""),
        ("clip1 clip10", ""),
        ("clip1.final", "clip1"),
        ("clip1(2)", "clip1"),
        ("take 1.5", ""),
        ("P01 film_2 (a)", "Film 2: A"),
    ],
)
@pytest.mark.parametrize("run_together", [False, True])
def test_codes_match_whole_words_only(name, code, run_together):
    known = KnownCodes(["clip1", "clip10", "1", "Film 2: A"])
    assert known.within(name, run_together=run_together) == code


def test_a_rating_file_may_run_its_codes_together_but_no_owner_is_guessed_so():
    assert KnownCodes(["storm"]).within("P01storm", run_together=True) == "storm"
    assert KnownCodes(["P01"]).within("P01b") == ""


@pytest.mark.parametrize(
    ("low", "high", "scale"),
    [
        (1, 9, (1, 9)),
        (2, 8, (1, 9)),
        (1, 5, (1, 5)),
        (-0.8, 0.9, (-1, 1)),
        (3, 7, None),
        (2, 5, None),
    ],
)
def test_a_scale_is_assumed_only_if_no_other_fits(low, high, scale):
    assert conventional_scale(np.linspace(low, high, 30)) == (scale and Scale(*scale))


def test_sparse_ratings_are_not_taken_for_milliseconds(saved):
    def every(step_s):
        return saved("time,valence\n" + "".join(f"{n * step_s},5\n" for n in range(12)))

    assert read_ratings(every(5)).traces[0].times_s[-1] == 55
    with pytest.raises(InputError, match="seconds or milliseconds"):
        read_ratings(every(10))


def test_dimensions_may_be_named_in_rows_or_in_short(saved):
    rows = "time,dimension,value\n0,Valence,2\n0,arousal,8\n1,Valence,3\n1,arousal,7\n"
    columns = "time,visit,Val,Aro\n0,1,2,8\n1,1,3,7\n"
    for text in (rows, columns):
        found = {t.dimension: t.values.tolist() for t in read_ratings(saved(text)).traces}
        assert found == {"valence": [2, 3], "arousal": [8, 7]}


def test_a_carma_file_never_loses_its_scale_silently(saved):
    text = "sea.mp4,Multimedia File\n-100,Minimum Value\nRating,Second\n5,1\n6,2\n7,3\n"
    with pytest.raises(InputError, match="Minimum Value"):
        read_ratings(saved(text))


@pytest.mark.parametrize("code", ["CS+", "CS-"])
def test_a_sign_tells_stimuli_apart(code):
    assert KnownCodes(["CS+", "CS-", "US"]).within(f"P01_{code}_ratings") == code
    assert not KnownCodes(["CS+", "CS-"]).within("P01_CS_ratings")


def test_rows_with_no_time_are_counted(saved):
    file = read_ratings(saved("time (s),valence （1-9）\n0,5\n,6\n1,7\n"))
    assert (file.traces[0].values.tolist(), file.traces[0].scale) == ([5, 7], Scale(1, 9))
    assert file.notes == ("Rows with no time (1) were left out.",)


def test_a_spreadsheets_day_numbers_are_dates(saved):
    path = saved("time,valence\n45365.5,5\n45365.500011574,6\n45365.500023148,7\n")
    times_s = read_ratings(path).traces[0].times_s
    assert (times_s - times_s[0]).tolist() == [0, 1, 2]
    events = read_events(path)
    assert events.started_at == datetime(2024, 3, 14, 12)
    assert [event.time_s for event in events.events] == [0, 1, 2]
