"""Simulated jsPsych logs, whose screens' true starts are known."""

import json

import numpy as np
import pytest

from processing.errors import InputError
from processing.layouts import load_study
from processing.layouts.logs import read_log

PICTURE, VIDEO = "image-keyboard-response", "video-keyboard-response"
POINTED = {"stimulus": "stimulus", "screen start": "onset", "time_elapsed": "end"}


def sitting(kind, gap_after, fixed_ms=None, logs_gaps=False):
    """A cross, the stimulus and two sliders, eight times. Without `fixed_ms` a key ends it."""
    rng, rows, onsets_s, now = np.random.default_rng(0), [], [], 0
    for n in range(8):
        rts = rng.integers(400, 3000, 3).tolist()
        for screen, shown, rt, length in (
            ("html-keyboard-response", "+", None, 500),
            (kind, f"s{n}.mp4", rts[0], fixed_ms or rts[0]),
            ("html-slider-response", "Pleasant?", rts[1], rts[1]),
            ("html-slider-response", "Arousing?", rts[2], rts[2]),
        ):
            onsets_s += [now / 1000] * (screen == kind)
            now, gap = now + length, gap_after(screen, rng)
            row = {"trial_type": screen, "stimulus": shown, "rt": rt, "time_elapsed": now}
            rows.append(row | ({"post_trial_gap": gap} if logs_gaps else {}))
            now += gap
    return rows, onsets_s


def after_the_cross(screen, rng):
    return int(rng.integers(800, 1200)) * (screen == "html-keyboard-response")


def onsets_in(folder, rows, **answers):
    (folder / "P01.json").write_text(json.dumps(rows))
    answers = {"content": "trials", "columns": POINTED, "clock": "recording"} | answers
    [visit] = load_study(folder, answers={"*.json": answers}).visits
    return [trial.onset_s for trial in visit.trials]


@pytest.mark.parametrize(
    "made",
    [
        sitting(VIDEO, lambda *_: 750, 6000),
        sitting(PICTURE, lambda *_: 750, 6000),
        sitting(PICTURE, lambda *_: 0, 6000),
        sitting(VIDEO, lambda screen, _: 2000 * (screen == VIDEO), 6000),
        sitting(PICTURE, after_the_cross),
        sitting(VIDEO, after_the_cross, 6000, logs_gaps=True),
    ],
    ids=["one gap", "keys that end nothing", "no gap", "after videos", "jittered", "logged"],
)
def test_a_gap_between_screens_is_no_part_of_a_trial(tmp_path, made):
    rows, onsets_s = made
    assert onsets_in(tmp_path, rows) == pytest.approx(onsets_s)


def test_an_end_and_a_length_give_the_onset(tmp_path):
    rows, onsets_s = sitting(VIDEO, after_the_cross, 6000)
    columns = {"stimulus": "stimulus", "time_elapsed": "end"}
    assert onsets_in(tmp_path, rows, columns=columns, duration_s=6) == pytest.approx(onsets_s)


def test_a_thousands_comma_is_never_read_as_a_decimal_one(tmp_path):
    rows = ["trial_type,stimulus,time_elapsed", "html,+,500", 'video,a.mp4,"6,500"']
    (path := tmp_path / "P01.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="could set off decimals or thousands"):
        read_log(path)


def test_a_thousands_point_never_makes_trials_a_thousand_times_too_short(tmp_path):
    rows, _ = sitting(VIDEO, lambda *_: 0, 6000)
    saved = [row | {"time_elapsed": f"{row['time_elapsed']:,}".replace(",", ".")} for row in rows]
    with pytest.raises(InputError, match=r"“6\.500” could set off decimals or thousands"):
        onsets_in(tmp_path, saved)
