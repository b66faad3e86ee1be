import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.alignment.trials import TrialRule, make_trials
from processing.kinds import Kind
from processing.signals import Event, Signal
from processing.triggers import label_events, trigger_events


def line(values, rate_hz=1000):
    return Signal("line", Kind.TRIGGER, "", rate_hz, np.asarray(values, float))


def spans(found):
    return [(trial.stimulus, trial.onset_s, trial.duration_s) for trial in found.trials]


@given(st.integers(0, 2**32), st.sampled_from([1, -1]), st.sampled_from([0, 0.05, 0.4]))
def test_a_noisy_bouncing_line_with_two_real_events_gives_two(seed, sign, noise):
    rng = np.random.default_rng(seed)
    values = np.zeros(30_000)
    values[rng.choice(np.arange(100, 4000, 100), 5)] = 9  # spikes
    for first in (5000, 20_000):
        values[first : first + 2000] = 5
        values[first + 2 : first + 12 : 3] = 0  # contact bounce
    events = trigger_events(line(sign * values + (sign < 0) * 5 + rng.normal(0, noise, 30_000)))
    assert [event.time_s for event in events] == pytest.approx([5, 20], abs=0.02)
    assert [event.duration_s for event in events] == pytest.approx([2, 2], abs=0.03)


@pytest.mark.parametrize(
    "values", [[], [np.nan] * 9, [3] * 99, np.random.default_rng(0).normal(size=200_000)]
)
def test_a_line_without_pulses_has_no_events(values):
    assert trigger_events(line(values)) == ()


def test_codes_of_one_sample_are_kept_when_all_are_that_short():
    values = np.zeros(1000)
    values[[100, 400]] = 4, 17
    assert trigger_events(line(values)) == (Event(0.1, "4", 0.001), Event(0.4, "17", 0.001))


def test_a_label_column_names_its_trials():
    events = label_events(line([10, 10, 2, 2, np.nan, 11, 1, 1], rate_hz=1))
    found = make_trials(events, TrialRule(stimuli={"1": "fun", "2": "dull"}), ["dull", "fun"])
    assert (spans(found), found.problems) == ([("dull", 2, 3), ("fun", 6, 2)], ())
    swapped = make_trials(events, TrialRule(stimuli={"1": "fun", "2": "dull"}), ["fun", "dull"])
    assert "order dull, fun" in swapped.problems[0]


@pytest.mark.parametrize(
    ("times_s", "rule", "lengths_s"),
    [
        ([10, 40, 50, 70], {"until": "pair"}, (30, 20)),
        ([10, 10.4, 40, 50, 70], {"until": "pair", "debounce_s": 1}, (30, 20)),
        ([10, 50], {"until": "next"}, (40, 50)),
        ([10, 50, 60], {"until": "next"}, (40, 10)),
        ([10, 50], {"until": "fixed", "duration_s": 5}, (5, 5)),
        ([10, 50], {"until": "stimulus"}, (12, 11)),
    ],
)
def test_tags_take_the_participants_own_order(times_s, rule, lengths_s):
    tags = [Event(time_s, "tag") for time_s in times_s]
    found = make_trials(tags, TrialRule(**rule), ["b", "a"], {"a": 11, "b": 12}, end_s=100)
    assert spans(found) == [("b", 10, lengths_s[0]), ("a", 50, lengths_s[1])]
    assert (found.found, found.expected, found.problems) == (2, 2, ())


def test_a_missed_event_leaves_the_trials_unnamed():
    found = make_trials([Event(1, "5", 3), Event(9, "5", 3)], TrialRule(), ["a", "b", "c"])
    assert [trial.stimulus for trial in found.trials] == ["", ""]
    assert "Found 2 trials, expected 3" in found.problems[0]


def test_a_start_without_its_end_marker_is_reported():
    events = [Event(1, "S  1"), Event(5, "S  2"), Event(9, "Off"), Event(11, "Off")]
    found = make_trials(events, TrialRule(until="marker", starts="s 1, s 2", ends="off"))
    assert spans(found) == [("S  2", 5, 4)]
    assert "1.0 s has no end" in found.problems[0]


def test_a_trigger_is_found_however_its_code_is_typed():
    events = [Event(0, "S  1", 2), Event(5, "2", 2), Event(9, "12", 2)]
    found = make_trials(events, TrialRule.parse({"stimuli": {"S1": "storm", "02": "calm"}}))
    assert spans(found) == [("storm", 0, 2), ("calm", 5, 2)]
