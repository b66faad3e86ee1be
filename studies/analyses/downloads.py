"""An analysis's trial table, alone or with the R script that repeats its tests."""

import io
import zipfile

from django.http import Http404, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header

from processing.analysis.result import TABLE_FILE
from studies.access import audit
from studies.access.models import User
from studies.analyses.inputs import require_consent
from studies.analyses.models import Analysis
from studies.pages.downloads import Part, table_bytes, table_response


def trial_rows(analysis: Analysis, user: User | None) -> Part:
    """Under today's codes. Whoever takes them is noted."""
    import polars as pl

    require_consent(analysis)
    assert analysis.trials is not None
    table = pl.read_parquet(analysis.trials.path)
    table = table.with_columns(pl.col("participant").replace(dict(analysis.renaming.codes)))
    audit.record(analysis.study, user, "Downloaded a trial table", str(analysis))
    return table.to_dict()


def trials_response(analysis: Analysis, form: str, user: User) -> HttpResponseBase:
    name = analysis.study.file_name(f"analysis-{analysis.number}-trials")
    return table_response(name, form, [trial_rows(analysis, user)])


def script_zip(analysis: Analysis, user: User | None) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("analysis.R", analysis.report.script)
        file.writestr(TABLE_FILE, b"".join(table_bytes("csv", [trial_rows(analysis, user)])))
    return buffer.getvalue()


def script_response(analysis: Analysis, user: User) -> HttpResponse:
    if not analysis.report.script:
        raise Http404
    name = analysis.study.file_name(f"analysis-{analysis.number}-r.zip")
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    headers["Cache-Control"] = "private, no-store"
    return HttpResponse(script_zip(analysis, user), "application/zip", headers=headers)
