"""All that a video's page shows, for members, guests and the offline report alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from processing.findings import Table
from processing.screening.moments import find_moments
from processing.stimulus_content import SpokenLine
from studies.catalog.models import Stimulus
from studies.charts.parts import Figure
from studies.pages.options import options
from studies.results.player import Player
from studies.runs.results import outputs
from studies.screening import lanes, tables
from studies.screening.body_curves import SYNCHRONY
from studies.screening.cohort import Cohort, traced
from studies.screening.comparison import rival_moments, rival_table
from studies.screening.explanation import MomentCause, causes, explained_table
from studies.screening.remarks import moment_remarks
from studies.screening.selection import DELAYS_S, MOST_LANES, NO_RUN, SHOWINGS, Reader, Selection
from studies.screening.sources import Sources, sources_of
from studies.screening.wording import KINDS, WordedMoment, told

MediaUrl = Callable[[Stimulus, str], str]  # given "playable", "poster" or "thumbnails"


@dataclass(frozen=True)
class VideoAnalysis:
    """The costly part, which is cached."""

    figure: Figure
    paths: list[dict[str, Any]]
    moments: list[WordedMoment]
    tables: list[Table]
    heat_choices: dict[str, str]
    raters: int
    untouched: int
    has_traces: bool
    has_body: bool
    has_prediction: bool
    has_margin: bool
    audience_verdicts: dict[str, str]  # by rating
    remarks: list[str]
    empty_lanes: list[str]


_ANALYSIS = TypeAdapter(VideoAnalysis)


@dataclass(frozen=True)
class VideoPage:
    """For screening/_video.html and _controls.html."""

    cohort: Cohort
    analysis: VideoAnalysis
    player: Player
    showings = SHOWINGS
    delays_s = DELAYS_S

    @property
    def selection(self) -> Selection:
        return self.cohort.selection

    @property
    def person_options(self) -> str:
        return options(self.cohort.sources.people, self.selection.person)

    @property
    def explained_moments(self) -> list[tuple[WordedMoment, list[MomentCause]]]:
        return [(one, causes(one.moment, self.cohort)) for one in self.analysis.moments]

    @property
    def subtitles(self) -> list[SpokenLine]:
        return self.cohort.sources.content.lines if self.cohort.reader.media else []

    @property
    def further_lanes(self) -> list[str]:
        shown = self.selection.lane
        return [name for name in self.cohort.offered_lanes if name not in shown] * (
            len(shown) < MOST_LANES
        )

    @cached_property
    def other_videos(self) -> list[tuple[int, str]]:
        own = self.cohort.sources.stimulus
        others = own.study.stimuli.exclude(pk=own.pk).values_list("pk", "code")
        return list(others) if self.cohort.reader.compares else []

    @property
    def has_synchrony(self) -> bool:
        return any(name.startswith(SYNCHRONY) for name in self.selection.lane)

    @property
    def shift_back_s(self) -> str:
        return f"{0 - self.selection.shift_s:g}"

    @property
    def lacks_audience(self) -> bool:
        """People watched and nobody rated, and no run has predicted what they felt."""
        sources, hidden = self.cohort.sources, self.selection.run == NO_RUN
        return bool(
            sources.showings and not (sources.rated or self.analysis.has_prediction or hidden)
        )

    @property
    def moment_kinds(self) -> dict[str, str]:
        found = {one.family for one in self.analysis.moments}
        return {kind.value: label for kind, label in KINDS.items() if kind in found}


def video_content(
    stimulus: Stimulus,
    selection: Selection,
    reader: Reader,
    media_url: MediaUrl,
    detail_url: str = "",
    sources: Sources | None = None,  # in place of today's
) -> VideoPage:
    cohort = Cohort(sources or sources_of(stimulus.study, stimulus.pk), reader, selection)
    key = "page", cohort.key, reader.media  # the lanes may hold subtitles
    analysis = cohort.sources.remembered(_ANALYSIS, key, lambda: _analyse(cohort))
    grid = cohort.sources.grid
    player = Player(
        stimulus,
        shown_media(stimulus, "playable", reader, media_url),
        grid.duration_s,
        analysis.figure,
        analysis.paths,
        detail_url if grid.count > lanes.POINTS else "",
        shown_media(stimulus, "thumbnails", reader, media_url),
    )
    return VideoPage(cohort, analysis, player)


def shown_media(stimulus: Stimulus, part: str, reader: Reader, media_url: MediaUrl) -> str:
    return media_url(stimulus, part) if reader.media and getattr(stimulus, f"{part}_id") else ""


def _analyse(cohort: Cohort) -> VideoAnalysis:
    grid, tested = cohort.sources.grid, cohort.unaligned + cohort.body
    moments = find_moments(tested, grid, cohort.groups, cohort.reader.fewest)
    moments = sorted(moments + rival_moments(cohort), key=lambda moment: moment.start_s)
    named = {measure.name: measure for measure in tested}
    compared = "Videos" if cohort.rival else "Groups"
    drawn = [*named, *cohort.synchronies]
    return VideoAnalysis(
        figure=lanes.cohort_figure(cohort, (0, grid.duration_s)),
        paths=lanes.cohort_paths(cohort),
        moments=[told(moment, named[moment.measure], compared) for moment in moments],
        tables=[
            *rival_table(cohort),
            *tables.agreement_table(cohort),
            *tables.single_values_table(cohort),
            *explained_table(cohort),
        ],
        heat_choices={name: one.label for name, one in lanes.heat_choices(cohort).items()},
        raters=len({person for one in cohort.ratings for person in one.people.tolist()}),
        untouched=len(cohort.untouched) if cohort.reader.individuals else 0,
        has_traces=bool(traced(cohort.ratings)),
        has_body=bool(cohort.body),
        has_prediction=bool(cohort.predicted),
        has_margin=any(measure.margin is not None for measure in cohort.predicted),
        audience_verdicts=_audience_verdicts(cohort),
        remarks=moment_remarks(cohort, moments),
        empty_lanes=[name for name in cohort.selection.lane if name not in drawn],
    )


def _audience_verdicts(cohort: Cohort) -> dict[str, str]:
    shown = {measure.name for measure in cohort.predicted}
    return {
        one.target.label: verdict
        for one in (outputs(cohort.run) if cohort.run else ())
        if one.target.name in shown and (verdict := one.audience_verdict(cohort.reader.fewest))
    }
