from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.archives import study_archive
from studies.archives.restore_study import trust_models
from studies.exports import prepared
from studies.pages.conventions import form_page


@form_page
def archive(request: Request, slug: str) -> HttpResponseBase:
    study = authorise(request, slug, Role.OWNER)
    if request.method != "POST":
        return prepared.prepared_response(request, study, study_archive.KIND)
    prepared.prepare(
        study, request.user, study_archive.KIND, study_archive.export_study, "Make an archive"
    )
    return redirect("withdrawal:overview", slug)


@require_POST
def trust(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    if request.user.is_admin:
        trust_models(study, request.user)
        messages.success(request, "The models can now be applied and downloaded.")
    else:
        messages.error(request, "Only an owner who is also an administrator can trust models.")
    return redirect("withdrawal:overview", slug)
