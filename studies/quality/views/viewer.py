from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import capfirst
from django.views.decorators.http import require_safe
from pydantic_core import to_json

from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Span
from studies.access.models import Study
from studies.access.permissions import Request, authorise
from studies.catalog.models import Visit
from studies.pages.spans import SpanForm
from studies.quality.clean_channels import cleaning_settings, outdated
from studies.quality.edits import KINDS_WITH_BEATS
from studies.quality.heat_map import tone
from studies.quality.preprocessing import is_being_cleaned
from studies.quality.viewer import stretch_figure, whole_span
from studies.recordings.loading import readable
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys


def fetch_channel(study: Study, channel_id: int) -> Channel:
    rows = readable(Channel.objects.of(study))
    return get_object_or_404(
        rows.select_related("review", "recording__visit__participant"), pk=channel_id
    )


@require_safe
def visit_viewer(request: Request, slug: str, visit_id: int) -> HttpResponse:
    """Opens the channel that `?channel=` names by its key, or else the first, at the time asked."""
    study = authorise(request, slug)
    visit = get_object_or_404(Visit.objects.of(study), pk=visit_id)
    channels = Channel.objects.filter(recording__visit=visit).select_related("recording")
    query, asked = request.GET.copy(), SpanForm(request.GET)
    wanted = query.pop("channel", [""])[0]
    keys = channel_keys(Channel.objects.of(study).filter(excluded_reason="")) if wanted else {}

    def fit(channel: Channel) -> tuple[bool, ...]:
        return (
            keys.get(channel.pk) == wanted,
            channel.kind == wanted.partition(":")[0],
            channel.kind != Kind.TRIGGER and not channel.excluded_reason,
            asked.touches(channel.span_s),
        )

    if not channels:
        return redirect(visit.participant)
    best = max(channels, key=fit)
    return redirect(reverse("quality:viewer", args=[slug, best.pk], query=query))


@require_safe
def viewer(request: Request, slug: str, channel_id: int) -> HttpResponse:
    """`?worst` opens it at the channel's worst place."""
    study = authorise(request, slug)
    channel = fetch_channel(study, channel_id)
    visit = channel.recording.visit
    asked, whole = SpanForm(request.GET), whole_span(study, channel)
    if "worst" in request.GET and hasattr(channel, "review"):
        asked.at_s = channel.recording.visit_time(channel.review.worst_s)
    span = asked.span(whole)
    spec = {
        "figure": _figure(study, channel, span, whole),
        "whole": whole,
        "span": span,
        "at": sum(span) / 2 if asked.at_s is None else min(max(asked.at_s, span[0]), span[1]),
        "sample_s": 1 / channel.rate_hz,
        "detail_url": reverse("quality:stretch", args=[slug, channel.pk]),
    }
    siblings = Channel.objects.filter(recording__visit=visit).select_related("recording")
    keys = channel_keys(siblings)
    rows = siblings.defer("recording__events", "recording__notes")
    labels = {
        other: channel_label(keys[other.pk]) if other.pk in keys else capfirst(other.name)
        for other in sorted(rows, key=lambda row: list(Kind).index(Kind(row.kind)))
    }
    context = {
        "spec": spec,
        "label": labels[channel],
        "visit": visit,
        "trials": visit.trials.select_related("stimulus"),
        "siblings": labels,
        "has_beats": channel.kind in KINDS_WITH_BEATS,
    }
    context |= edits_context(channel) | _status_context(study, channel)
    return render(request, "quality/viewer.html", context)


@require_safe
def stretch(request: Request, slug: str, channel_id: int) -> HttpResponse:
    study = authorise(request, slug)
    channel = fetch_channel(study, channel_id)
    whole = whole_span(study, channel)
    span = SpanForm(request.GET).span(whole)
    # Mostly floats, which this writes several times as fast as the standard library.
    reply = to_json(_figure(study, channel, span, whole))
    return HttpResponse(reply, content_type="application/json")


def _figure(study: Study, channel: Channel, span: Span, whole: Span) -> dict[str, Any]:
    # Asked first, or a job that ends in between would leave the page with old curves for good.
    busy = is_being_cleaned(study, channel.recording.visit_id)
    try:
        return stretch_figure(study, channel, span, whole) | {"busy": busy}
    except FileNotFoundError:  # a job has just replaced the layers
        return stretch_figure(study, fetch_channel(study, channel.pk), span, whole) | {"busy": busy}


@require_safe
def status(request: Request, slug: str, channel_id: int) -> HttpResponse:
    study = authorise(request, slug)
    context = _status_context(study, fetch_channel(study, channel_id))
    return render(request, "quality/_status.html", context)


def _status_context(study: Study, channel: Channel) -> dict[str, Any]:
    visit, review = channel.recording.visit, getattr(channel, "review", None)
    busy = is_being_cleaned(study, visit.pk)
    old = [] if busy else outdated(visit, cleaning_settings(study), [channel.pk])
    return {
        "channel": channel,
        "review": review,
        "tone": tone(review.score) if review else "",
        "busy": busy,
        "outdated": any(subject.channel == channel for subject in old),
    }


def edits_context(channel: Channel) -> dict[str, Any]:
    place = channel.recording.visit_time
    edits = channel.edits.select_related("author").order_by("-pk")
    return {"edits": [(edit, place(edit.from_s), place(edit.to_s)) for edit in edits]}
