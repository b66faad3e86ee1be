"""The one way in which a stored file leaves the server. Callers have already authorised it."""

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from werkzeug.exceptions import RequestedRangeNotSatisfiable
from werkzeug.utils import send_file
from werkzeug.wsgi import ClosingIterator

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
    response = FileResponse(body, status=answer.status_code, headers=dict(headers))
    if request.method == "GET" and answer.status_code in (200, 206):
        # Given an open file, the server sends Content-Length bytes of it as the client reads them.
        # Iterating over the body would hold a thread for each paused video.
        file = stored.path.open("rb")
        file.seek(answer.content_range.start or 0)
        response.streaming_content = ClosingIterator(body, file.close)
        response.file_to_stream = file  # type: ignore[assignment]  # its stubs say BytesIO
    response["Cache-Control"] = "private, no-cache"
    return response
