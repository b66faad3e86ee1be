from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from processing.features import KINDS
from processing.features.catalogue import list_features, sets
from processing.features.table import channel_label
from processing.findings import Axis
from studies.access import audit
from studies.access.permissions import Request, authorise
from studies.charts.figures import format_cell
from studies.pages.conventions import page_of
from studies.pages.downloads import table_response
from studies.quality import exploring, table
from studies.quality.models import FeatureRows, Preprocessing
from studies.quality.preprocessing import finished
from studies.quality.views.overview import standing
from studies.recordings.naming import channel_labels


@require_safe
def features(request: Request, slug: str) -> HttpResponse:
    context = standing(authorise(request, slug))
    if made := context["made"]:
        people = table.people(made)
        withheld: dict[tuple[str, str], list[str]] = defaultdict(list)
        for column in made.withheld:
            withheld[channel_label(column["channel"]), column["reason"]].append(column["label"])
        context |= {
            "people": people,
            "windows": sum(person.windows for person in people),
            "withheld": [(*cause, labels) for cause, labels in withheld.items()],
        }
        if people and made.columns:
            context |= _explored(request, made, people)
    return render(request, "quality/features.html", context)


def _explored(request: Request, made: Preprocessing, people: list[FeatureRows]) -> dict[str, Any]:
    places = {column["key"]: place for place, column in enumerate(made.columns)}
    labels = channel_labels(column["channel"] for column in made.columns)
    listed = [
        column | {"signal": label}
        for key, label in labels.items()
        for column in made.columns
        if column["channel"] == key
    ]
    place = places.get(request.GET.get("feature", ""), places[listed[0]["key"]])
    column = made.columns[place]
    by = request.GET.get("by", "")
    by = by if by in exploring.GROUPINGS else exploring.GROUPINGS[0]
    trials = everything = exploring.read_feature(people, place)
    filters = []
    for grouping in exploring.GROUPINGS:
        choices, chosen = exploring.names(everything, grouping), request.GET.get(grouping)
        filters.append((grouping, choices, chosen))
        if chosen in choices:
            trials = [trial for trial in trials if getattr(trial, grouping) == chosen]
    shown = {trial.participant for trial in trials}
    missing = exploring.missing_blocks([p for p in people if p.participant.code in shown], column)
    page = page_of(request, trials, 25)
    return {
        "columns": listed,
        "column": column,
        "by": by,
        "filters": filters,
        "blocks": [*exploring.feature_blocks(trials, column, by), *missing],
        "page": page,
        "trials": [(trial, format_cell(trial.mean, Axis())) for trial in page],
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
