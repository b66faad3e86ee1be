"""All that a link opens. Its token is the only credential, and no cookie adds to it."""

import time
from typing import Any

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from processing.errors import InputError
from studies.access.tokens import digest
from studies.collection import links
from studies.collection.models import RatingLink, Viewing
from studies.collection.receiving import receive
from studies.collection.reports import MOST_BYTES, Delivery
from studies.pages.conventions import form_page
from studies.stimuli.views import media_response

_PLAYS_FETCHED_VIDEOS = {"media-src": ["'self'", "blob:"]}


def _link(token: str) -> RatingLink:
    if (link := links.open_link(token)) is None:
        raise Http404
    return link


@login_not_required
@form_page
@never_cache
@csp_update(_PLAYS_FETCHED_VIDEOS)  # type: ignore[arg-type]  # its types omit URL parameters
def rate(request: HttpRequest, rating_token: str) -> HttpResponse:
    link, problem = links.open_link(rating_token), ""
    if link is None:
        return render(request, "collection/closed.html", status=404)
    task = link.task
    if request.method == "POST":
        try:
            links.consent(link, request.POST.get("agreed", ""))
            return redirect(request.path)
        except InputError as error:
            problem = str(error)
    if link.consented_at is None:
        lengths_s = [(video.duration_s or 0) + task.gap_s for video in task.videos.all()]
        context = {
            "text": task.consent_text,
            "text_digest": digest(task.consent_text),
            "videos": len(lengths_s),
            "length_s": sum(lengths_s),
            "problem": problem,
        }
        return render(request, "collection/consent.html", context)
    setup = {
        # Unsent ratings wait in the browser under this name, which outlives a renewed link.
        "store": digest(f"{link.pk} {link.created_at.timestamp()}")[:16],
        "progress_url": reverse("collection:progress", args=[rating_token]),
        "clock_url": reverse("collection:clock", args=[rating_token]),
        "gap_s": task.gap_s,
        "rate_after": task.rate_after,
    }
    return render(request, "collection/rate.html", {"task": task, "setup": setup})


@login_not_required
@require_safe
@never_cache
def clock(request: HttpRequest, rating_token: str) -> HttpResponse:
    """Both times, so that the browser can leave the server's own delay out of the round trip."""
    received_s = time.time()
    _link(rating_token)
    return JsonResponse({"received_s": received_s, "sent_s": time.time()})


@login_not_required
@csrf_exempt
@form_page
@never_cache
def progress(request: HttpRequest, rating_token: str) -> HttpResponse:
    link = _link(rating_token)
    if request.method != "POST":
        viewings = link.viewings.select_related("stimulus__playable")
        left = [_to_do(rating_token, viewing) for viewing in viewings.filter(finished=False)]
        return JsonResponse({"practised": link.practised, "videos": viewings.count(), "left": left})
    try:
        # Anything longer is cut, and so is no longer JSON.
        receive(link, Delivery.model_validate_json(request.read(MOST_BYTES)).reports)
    except ValidationError:
        return JsonResponse({"problem": "These are not a rating page's reports."}, status=400)
    except InputError as error:
        return JsonResponse({"problem": str(error)}, status=400)
    return HttpResponse(status=204)


def _to_do(token: str, viewing: Viewing) -> dict[str, Any]:
    samples, file = viewing.samples, viewing.stimulus.playable
    return {
        "number": viewing.number,
        "url": reverse("collection:video", args=[token, viewing.number]),
        "bytes": file.size if file else 0,
        "sound": viewing.stimulus.form == viewing.stimulus.Form.SOUND,
        "rated_s": viewing.rated_s,
        "last_rating": None if samples is None else samples[-1, 2:].tolist(),
        "ended": viewing.ended,
    }


@login_not_required
@require_safe
def video(request: HttpRequest, rating_token: str, video_number: int) -> HttpResponseBase:
    viewings = _link(rating_token).viewings.defer("packed_samples")
    viewing = get_object_or_404(viewings, number=video_number, finished=False)
    response = media_response(request, viewing.stimulus, "playable")
    del response["Content-Disposition"]  # a name such as scary.mp4 says what to feel
    return response
