from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studies.access.permissions import Request
from studies.notices.ended_jobs import notices_for
from studies.pages.conventions import page_of


@require_safe
def notices(request: Request) -> HttpResponse:
    """The list or, for htmx, the top bar's count."""
    own = notices_for(request.user)
    if request.htmx:
        return render(request, "notices/_unseen.html", {"unseen": own.filter(seen=False).count()})
    page = page_of(request, own.select_related("job__study").order_by("-job__ended_at"))
    response = render(request, "notices/list.html", {"page": page})
    own.filter(seen=False).update(seen=True)
    return response
