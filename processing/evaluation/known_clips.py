"""Whether a clip in another study is the one of that code on which a model was trained."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import median

from pydantic import BaseModel

from processing.study import OVERLAP_ALLOWED_S, Trial
from processing.windows import Windows


class ClipMarks(BaseModel, frozen=True):
    length_s: float
    media: str  # as in `Trial`

    def match(self, other: "ClipMarks") -> bool:
        if self.media and other.media:
            return self.media == other.media
        return abs(self.length_s - other.length_s) <= OVERLAP_ALLOWED_S


def clip_marks(windows: Windows) -> dict[str, ClipMarks]:
    showings: dict[str, list[Trial]] = defaultdict(list)
    # The last part of an interrupted showing ends where the clip does.
    last = {windows.showing_index[rows[0]]: trial for _, trial, rows in windows.by_trial()}
    for trial in last.values():
        showings[trial.stimulus].append(trial)
    return {
        code: ClipMarks(length_s=median(t.duration_s for t in trials), media=trials[0].media)
        for code, trials in showings.items()
    }


def without_reused_codes(
    windows: Windows, trained: Mapping[str, ClipMarks]
) -> tuple[Windows, list[str]]:
    """Clips that only share a code with one in training are given no code. With a note on them."""
    shown = clip_marks(windows) if trained else {}
    reused = sorted(c for c, marks in shown.items() if not marks.match(trained.get(c, marks)))
    if not reused:
        return windows, []
    trials = tuple(
        (visit, replace(trial, stimulus="") if trial.stimulus in reused else trial)
        for visit, trial in windows.trials
    )
    note = (
        f"The model was not told the clip in {', '.join(reused)}: in training, that code stood "
        "for another video, or for one of another length."
    )
    return replace(windows, trials=trials), [note]
