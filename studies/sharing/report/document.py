"""Puts the report together, with its styles and scripts inside it."""

import base64
import json
import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from processing.errors import InputError
from studies.access.models import Study
from studies.analyses.models import Analysis
from studies.catalog.models import Stimulus
from studies.runs.inputs import stale_reasons
from studies.runs.models import Run, Series
from studies.screening.content import video_content
from studies.screening.selection import Selection
from studies.screening.sources import sources_of
from studies.sharing.disclosed_analyses import disclosed_analyses, reasons_withheld
from studies.sharing.disclosure import OVERLAPPING, Disclosure, disclosed_runs, disclosed_series
from studies.sharing.report.methods_text import methods_text
from studies.sharing.report.moments import moments_table
from studies.sharing.shared_videos import admits_watchers

_STYLES = ("lab.css", "css/screening.css", "css/sharing.css")
_ENTRY_MODULES = ("js/page.js", "js/charts.js")
_RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]+')


def report_html(
    study: Study,
    runs: Sequence[Run],
    stimuli: Collection[Stimulus],
    disclosure: Disclosure,
    series: Collection[Series] = (),
    analyses: Collection[Analysis] = (),
) -> str:
    for for_real in (False, True):  # so that a refused report leaves no memory
        disclosure = disclosure.recalling(study, for_real)
        disclosed = disclosed_runs(runs, disclosure)
        sweeps = disclosed_series(series, disclosure)
        tests = disclosed_analyses(study, analyses, disclosure)[::-1]
        refusals = reasons_withheld([*tests, *disclosed, *sweeps]) + [
            f"{one}. {OVERLAPPING}"
            for one in stimuli
            if not admits_watchers(disclosure, one, sources_of(study, one.pk).person_ids)
        ]
        if refusals:
            raise InputError(f"{refusals[0]} Leave it out, or else allow small groups.")
    stale = stale_reasons(study, runs)
    chapters = [
        {"shown": shown, "stale": is_stale, "methods": methods_text(shown, is_stale)}
        for shown in disclosed
        for is_stale in [shown.run in stale]
    ]
    videos = [
        video_content(stimulus, Selection(), disclosure.reader(), lambda *_: "")
        for stimulus in stimuli
    ]
    context = {
        "study": study,
        "disclosure": disclosure,
        "analyses": tests,
        "chapters": chapters,
        "sweeps": [(shown, bool(stale_reasons(study, shown.runs))) for shown in sweeps],
        "videos": [(video, moments_table(video) + video.analysis.tables) for video in videos],
        "styles": "\n".join(map(_static_text, _STYLES)),
        "plotly": _static_text("plotly/plotly.min.js").replace("</script", r"<\/script"),
        "import_map": json.dumps({"imports": _modules()}),
        "entries": _ENTRY_MODULES,
    }
    return render_to_string("sharing/report.html", context)


def _static_text(name: str) -> str:
    return Path(str(finders.find(str(Path(name))))).read_text("utf-8")


def _modules() -> dict[str, str]:
    """The pages' own modules as data addresses, which can import one another only by name."""
    modules: dict[str, str] = {}

    def add(name: str) -> str:
        if name not in modules:
            modules[name] = ""
            folder = posixpath.dirname(name)
            source = _RELATIVE_IMPORT.sub(
                lambda found: add(posixpath.normpath(f"{folder}/{found[0]}")), _static_text(name)
            )
            modules[name] = (
                f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
            )
        return name

    for name in _ENTRY_MODULES:
        add(name)
    return modules
