"""Why a video has no moments of some kind. Too few people to tell is not the same as none."""

from itertools import count

from processing.screening.moments import Moment, MomentKind, too_few_to_agree, too_few_to_differ
from studies.screening.cohort import Cohort, traced
from studies.screening.comparison import pairs_over_time


def moment_remarks(cohort: Cohort, moments: list[Moment]) -> list[str]:
    differences = [moment for moment in moments if moment.kind is MomentKind.DIFFERENCE]
    remarks = [_on_ratings(cohort, len(moments) > len(differences))]
    if not differences:
        remarks += [_on_groups(cohort), _on_videos(cohort)]
    if cohort.blanked:
        remarks.append(
            "Left blank where the difference from what was shared before could give someone "
            f"away: {', '.join(sorted(cohort.blanked))}."
        )
    return [remark for remark in remarks if remark]


def _on_ratings(cohort: Cohort, found: bool) -> str:
    if rated := traced(cohort.unaligned):
        people = max(len(measure.people) for measure in rated)
        if not too_few_to_agree(people, len(rated)):
            return "" if found else "Nothing stands out from the differences between people."
        needed = next(n for n in count(people) if not too_few_to_agree(n, len(rated)))
        return f"Too few people for a clear finding: {people} rated this, and it takes {needed}."
    if cohort.ratings:
        return "Moments are found in ratings made while watching. These were given once."
    if cohort.reader.fewest == 1:
        return "Nobody has rated this yet. Moments are found in ratings made while watching."
    if cohort.blanked:
        return ""
    return f"Ratings are shown only where at least {cohort.reader.fewest} people gave them."


def _on_groups(cohort: Cohort) -> str:
    if not (compared := traced(cohort.unaligned) + cohort.body) or not cohort.groups:
        return ""
    sizes = ([len(part.people) for _, part in cohort.parts(measure)] for measure in compared)
    if all(too_few_to_differ(own, len(compared)) for own in sizes):
        return "The groups have too few people for any difference to be found."
    return "The groups differ significantly in no span."


def _on_videos(cohort: Cohort) -> str:
    if cohort.rival is None:
        return ""
    if not (pairs := pairs_over_time(cohort)):
        return "The two videos share no curve to test."
    if all(pair.too_few(len(pairs)) for pair in pairs):
        return "The videos have too few viewers for any difference to be found."
    return "The videos differ significantly in no span."
