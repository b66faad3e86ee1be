"""What an analysis read: whether it is stale, and whether everyone in it still consents."""

from collections.abc import Iterable
from functools import cache, partial

from processing.analysis.result import AnalysisReport
from processing.kinds import Kind
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.analyses.background import stimulus_digests
from studies.analyses.models import Analysis, AnalysisInput
from studies.catalog.models import Participant
from studies.recordings.checksums import ChecksumScope, study_checksums
from studies.recordings.staleness import changes, frozen_by_result, signal_parts
from studies.runs.consent import ConsentLost

_OF_STIMULI = {
    "scenes": "The scenes changed.",
    "content": "A stimulus's file or subtitles changed.",
}


def freeze_inputs(analysis: Analysis) -> list[AnalysisInput]:
    """Unsaved rows. Call it before reading the data, so that a change in between shows."""
    checksums = study_checksums(analysis.study)
    people = analysis.study.participants.filter(consent=Participant.Consent.GIVEN)
    return [
        AnalysisInput(analysis=analysis, participant_id=pk, code=code, checksums=own)
        for pk, code, excluded in people.values_list("pk", "code", "excluded_reason")
        if (own := checksums.get(pk, {})) or excluded
    ]


def parts_read(analysis: Analysis, report: AnalysisReport, dimensions: Iterable[str]) -> list[str]:
    rated = set(report.measures).intersection(dimensions)
    kinds = (key.partition(":")[0].partition(".")[0] for key in set(report.measures) - rated)
    parts = {"trials", *signal_parts(map(Kind, kinds))}
    parts |= {f"ratings:{name}" for name in rated}
    parts |= {f"attribute:{name}" for name in report.attributes}
    if analysis.settings.get("markers"):
        parts |= {"markers", *signal_parts([Kind.TRIGGER])}
    return sorted(parts)


def stimulus_parts(
    analysis: Analysis, report: AnalysisReport, digests: dict[str, str]
) -> list[str]:
    """These belong to no person, so each carries its own digest."""
    events = set(analysis.settings.get("events", ()))
    lit = report.measures_pupil and analysis.settings.get("correct_pupil")
    read = {"scenes": "scenes" in events, "content": lit or events - {"scenes"}}
    return [f"{name}:{digest}" for name, digest in digests.items() if read[name]]


def stale_reasons(study: Study, analyses: Iterable[Analysis]) -> dict[Analysis, list[str]]:
    """For each finished analysis whose inputs have changed, sentences on what did."""
    finished = {each: each.result_id for each in analyses if each.result_id}
    reasons = _reasons(study, frozenset(finished.items())) if finished else {}
    digests = cache(partial(stimulus_digests, study))
    found = {each: list(reasons[each.pk]) for each in finished}
    for each in finished:
        for name, _, digest in (part.partition(":") for part in each.reads):
            if name in _OF_STIMULI and digest != digests()[name]:
                found[each].append(_OF_STIMULI[name])
    return {each: own for each, own in found.items() if own}


@until_changed
def _reasons(study: Study, results: frozenset[tuple[Analysis, int]]) -> dict[int, list[str]]:
    analyses = [each for each, _ in results]
    codes = dict(study.participants.values_list("pk", "code"))
    inputs = AnalysisInput.objects.filter(analysis__in=analyses).exclude(checksums={})
    rows = inputs.values_list("analysis", "participant", "code", "checksums")
    frozen, reasons = frozen_by_result(rows, codes), {}
    today = cache(partial(study_checksums, study))
    for each in analyses:
        then = frozen[each.pk]
        now = today(ChecksumScope(codes=then.former_codes))
        reasons[each.pk] = changes(then.checksums, now, codes, each.reads)
    return reasons


def withheld_analyses(study: Study) -> set[int]:
    pending = AnalysisInput.objects.of(study).filter(
        participant__consent=Participant.Consent.PENDING
    )
    return set(pending.values_list("analysis", flat=True))


def require_consent(analysis: Analysis) -> None:
    if analysis.pk in withheld_analyses(analysis.study):
        raise ConsentLost(
            f"Analysis {analysis.number} rests on a participant who has since taken back consent, "
            "so its results are withheld. Run it again, which leaves them out."
        )
