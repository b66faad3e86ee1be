from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from processing.features import KINDS
from processing.features.catalogue import list_features, sets
from processing.features.table import channel_label
from processing.findings import Axis
from studies.access import audit
from studies.access.models import Study
from studies.access.permissions import Request, authorise
from studies.access.revisions import until_changed
from studies.charts.tables import format_cell
from studies.charts.templatetags.findings import show_blocks
from studies.pages.conventions import page_of
from studies.pages.downloads import table_response
from studies.pages.options import options
from studies.quality import feature_charts, table
from studies.quality.models import Preprocessing
from studies.quality.preprocessing import finished
from studies.quality.views.overview import standing
from studies.recordings.naming import channel_labels


@require_safe
def features(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    context = standing(study)
    if context["made"]:
        asked = (request.GET.get(name, "") for name in ("feature", "by", *feature_charts.GROUPINGS))
        context |= _table_context(study, *asked)
    if "trials" in context:
        page = page_of(request, context["trials"], 25)
        context |= {"page": page, "rows": [(one, format_cell(one.mean, Axis())) for one in page]}
    return render(request, "quality/features.html", context)


@until_changed
def _table_context(study: Study, feature: str, by: str, *only: str) -> dict[str, Any]:
    made = Preprocessing.objects.get(study=study)
    people = table.people(made)
    withheld: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in made.withheld:
        withheld[channel_label(column["channel"]), column["reason"]].append(column["label"])
    context = {
        "people": len(people),
        "windows": sum(person.windows for person in people),
        "withheld": [(*cause, labels) for cause, labels in withheld.items()],
    }
    if not (people and made.columns):
        return context
    labels = channel_labels(column["channel"] for column in made.columns)
    columns = [
        column | {"signal": label, "place": place}
        for key, label in labels.items()
        for place, column in enumerate(made.columns)
        if column["channel"] == key
    ]
    column = next((each for each in columns if each["key"] == feature), columns[0])
    by = by if by in feature_charts.GROUPINGS else feature_charts.GROUPINGS[0]
    return context | {"columns": columns} | _explored(people, column, by, only)


def _explored(
    people: list[table.OwnRows], column: dict[str, Any], by: str, only: Sequence[str]
) -> dict[str, Any]:
    """What grows with the study is drawn here, once, and not for each page of trials."""
    everything, course = feature_charts.read_feature(people, column["place"])
    trials, filters = everything, {}
    for grouping, chosen in zip(feature_charts.GROUPINGS, only, strict=True):
        choices = feature_charts.names(everything, grouping)
        filters[grouping] = options(choices, chosen)
        if chosen in choices:
            trials = [trial for trial in trials if getattr(trial, grouping) == chosen]
    shown = {trial.participant for trial in trials}
    blocks = [
        *feature_charts.feature_blocks(trials, course, column, by),
        *feature_charts.missing_blocks([p for p in people if p.participant.code in shown], column),
    ]
    return {
        "column": column,
        "by": by,
        "filters": filters,
        "blocks": blocks,
        "drawn": render_to_string("charts/blocks.html", show_blocks(blocks)),
        "trials": trials,
    }


@require_safe
def download(request: Request, slug: str, form: str, dictionary: bool = False) -> HttpResponseBase:
    study = authorise(request, slug)
    made = finished(study)
    if made is None:
        messages.info(request, "There is no feature table until the signals are preprocessed.")
        return redirect("quality:features", slug)
    name = study.file_name("features")
    if dictionary:
        return table_response(f"{name}-columns", form, [table.dictionary(made)])
    response = table_response(name, form, table.parts(made))
    audit.record(study, request.user, "Downloaded the feature table")
    return response


@require_safe
def reference(request: Request, slug: str) -> HttpResponse:
    authorise(request, slug)
    sections = {
        heading: [(feature, feature.unit.replace("{unit}", "u")) for feature in found]
        for heading, found in list_features().items()
    }
    set_names = dict.fromkeys(name for kind in KINDS for name in sets(kind))
    return render(request, "quality/reference.html", {"sections": sections, "sets": set_names})
