"""An analysis's job: rows in, `processing` at work, a report and its trial table out."""

from processing.analysis import analyse
from studies.analyses.background import load_background, stimulus_digests
from studies.analyses.inputs import freeze_inputs, parts_read, stimulus_parts
from studies.analyses.models import AnalysisInput
from studies.files.store import keep, stage
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.pages.downloads import table_bytes
from studies.recordings.loading import included, load_study
from studies.runs.versions import library_versions
from studies.stimuli.contents import read_unread

_SOFTWARE = "VA Lab {valab} was used, on Python {python} with NumPy {numpy} and SciPy {scipy}."


@task(Queue.PREPARE)
def execute_analysis(attempt: Attempt) -> None:
    attempt.advance(0, "Reading the study")
    analysis, study = attempt.job.analysis, attempt.study
    if analysis.settings.get("events") or analysis.parsed_settings.corrects_pupil:
        for refusal in read_unread(attempt, study.stimuli.all()):  # a command has no sweeper
            attempt.log(refusal)
    digests = stimulus_digests(study)
    inputs, rows = freeze_inputs(analysis), included(study)
    background = load_background(study, rows, bool(analysis.settings.get("markers")))
    found = analyse(load_study(rows), analysis.parsed_settings, background, attempt.workspace)
    report = found.report
    report.methods["Software"] = _SOFTWARE.format_map(library_versions())

    (result := attempt.scratch / "result").write_text(report.model_dump_json(), "utf-8")
    with (trials := attempt.scratch / "trials").open("wb") as file:
        file.writelines(table_bytes("parquet", [found.trials]))
    name = f"analysis-{analysis.number}"
    staged = stage(result, f"{name}.json"), stage(trials, f"{name}-trials.parquet")
    dimensions = rows.annotations.order_by().values_list("dimension", flat=True).distinct()
    analysis.title, analysis.reads = report.title, parts_read(analysis, report, dimensions)
    analysis.reads += stimulus_parts(analysis, report, digests)
    with attempt.publishing(result_url=analysis.get_absolute_url()):
        analysis.result, analysis.trials = (keep(study, file) for file in staged)
        analysis.save(update_fields=["title", "reads", "result", "trials"])
        AnalysisInput.objects.bulk_create(inputs)
