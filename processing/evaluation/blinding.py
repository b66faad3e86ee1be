"""The study as a method sees it: in a fixed order, and without the answers."""

from dataclasses import replace

from processing.study import Study
from processing.windows import Windows, make_windows


def in_order(study: Study) -> Study:
    """Sums and random draws follow the order of rows, so results need an order of their own."""
    visits = sorted(study.visits, key=lambda visit: (visit.participant, visit.name))
    return Study(
        tuple(
            replace(
                visit, trials=tuple(sorted(visit.trials, key=lambda t: (t.onset_s, t.stimulus)))
            )
            for visit in visits
        )
    )


def blinded(windows: Windows, hide_conditions: bool) -> Windows:
    """The same windows, of a study with no ratings, emotion labels or attributes."""
    visits = tuple(
        replace(
            visit,
            trials=tuple(
                replace(t, ratings=(), emotion="", condition="" if hide_conditions else t.condition)
                for t in visit.trials
            ),
            attributes={},
        )
        for visit in windows.study.visits
    )
    whole_trials = make_windows(Study(visits), None)
    return replace(windows, study=whole_trials.study, trials=whole_trials.trials)
