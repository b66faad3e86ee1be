"""Kept ratings name their stimuli by code, so they follow a new one."""

from functools import cache
from pathlib import Path

from processing.layouts.codes_in_names import stimulus_in
from studies.catalog.codes import Codes
from studies.catalog.models import Stimulus
from studies.visits.models import KeptRatings


def follow_stimulus(stimulus: Stimulus, old_code: str) -> None:
    study = stimulus.study
    codes = [old_code, *study.stimuli.exclude(pk=stimulus.pk).values_list("code", flat=True)]
    known, showing = Codes(codes), set(stimulus.trials.values_list("visit", flat=True))

    @cache
    def followed(label: str) -> str:
        return stimulus.code if known.within(label, run_together=True) == old_code else label

    rows = list(KeptRatings.objects.of(study).select_related("visit__participant").defer("samples"))
    for kept in rows:
        code = kept.stimulus
        if not code and kept.visit_id in showing:
            who = kept.visit.participant.code
            code = stimulus_in(kept.name, known, who)
            if not code and len({trace["stimulus"] for trace in kept.traces}) < 2:
                code = known.within(Path(kept.name).stem, who, run_together=True)
        if known.learn(code) == old_code:
            kept.stimulus = stimulus.code
        kept.traces = [trace | {"stimulus": followed(trace["stimulus"])} for trace in kept.traces]
        kept.emotions = [[followed(label), emotion] for label, emotion in kept.emotions]
    KeptRatings.objects.bulk_update(rows, ["stimulus", "traces", "emotions"], 200)
