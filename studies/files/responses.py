"""The one way in which a stored file leaves the server. Callers have already authorised it."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from werkzeug.exceptions import RequestedRangeNotSatisfiable
from werkzeug.utils import send_file

from studies.files.models import StoredFile


def file_response(
    request: HttpRequest, stored: StoredFile, shown_as: str | None = None
) -> HttpResponseBase:
    """A download or, given a media type that we checked ourselves, something for a page to show.

    werkzeug does the work because Django's FileResponse ignores Range, and video could not seek.
    """
    try:
        answer = send_file(
            stored.path,
            request.META,
            mimetype=shown_as or "application/octet-stream",
            as_attachment=shown_as is None,
            download_name=" ".join(stored.name.rpartition("/")[2].split()),
            etag=stored.sha256,
        )
    except RequestedRangeNotSatisfiable:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{stored.size}"})
    body, _, headers = answer.get_wsgi_response(request.META)
    response = StreamingHttpResponse(body, status=answer.status_code, headers=dict(headers))
    response["Cache-Control"] = "private, no-cache"
    return response
