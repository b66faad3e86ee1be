"""Simulated ratings that state no scale, imported with no review."""

import pytest

from studies.recordings.models import Annotation
from tests.uploads.steps import import_study

NINE, HUNDRED = [1, 5, 9, 3] * 6, [0, 50, 100, 30] * 6
UNCLEAR = [3, 5, 7, 4]


def sheet(header="valence", **people):
    rows = [
        f"{person},s{n},{10 * n},6,{value}"
        for person, values in people.items()
        for n, value in enumerate(values)
    ]
    return {"trials.csv": "\n".join([f"participant,stimulus,start,duration,{header}", *rows])}


def scales():
    return set(Annotation.objects.values_list("dimension", "scale_low", "scale_high"))


@pytest.mark.parametrize("together", [True, False], ids=["together", "one after the other"])
@pytest.mark.parametrize(
    ("first", "second"), [(HUNDRED, [2, 5, 8, 3]), (UNCLEAR, [20, 50, 55, 30])], ids=["one", "none"]
)
def test_people_on_two_scales_are_not_pooled(cast, first, second, together):
    if not together:
        assert import_study(cast, sheet(P1=first)).state == "done"
    job = import_study(cast, sheet(P1=first * together, P2=second))
    assert "as if on two scales" in job.message
    assert f"Participant {'P2' if first is HUNDRED else 'P1'}'s valence" in job.message
    assert Annotation.objects.count() == len(first) * (not together)


def test_no_scale_is_made_up_to_hold_two(cast):
    job = import_study(cast, sheet(P1=NINE[:4], P2=[-4, 0, 4, 1]))
    assert "as if on two scales" in job.message


@pytest.mark.parametrize(
    ("people", "scale"),
    [
        ({"P1": NINE, "P2": [1, 2, 5] * 8}, (1, 9)),
        ({"P1": HUNDRED, "P2": [0, 10, 25], "P3": [0, 0, 0]}, (0, 100)),
        ({"P1": [*range(11)] * 2, "P2": [1, 2, 5]}, (0, 10)),
        ({"P1": [*range(1, 11)] * 2}, (1, 10)),
        ({"P1": UNCLEAR, "P2": [4, 5, 6]}, (None, None)),
    ],
)
def test_people_may_use_part_of_one_scale(cast, people, scale):
    assert import_study(cast, sheet(**people)).state == "done"
    assert scales() == {("valence", *scale)}


@pytest.mark.parametrize(
    ("valence", "arousal", "scale"),
    [((1, 5, 9), (1, 4, 7), (None, None)), ((-1, 0, 1), (0, 0.4, 1), (0, 1))],
)
def test_arousal_may_stop_short_of_the_end_that_valence_reaches(cast, valence, arousal, scale):
    pairs = [f"{v},{a}" for v, a in zip(valence, arousal, strict=True)] * 8
    assert import_study(cast, sheet("valence,arousal", P1=pairs)).state == "done"
    assert scales() == {("valence", valence[0], valence[-1]), ("arousal", *scale)}
