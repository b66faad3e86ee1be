"""Files that go to a real S3 server in parts, through a go-between that spoils the last step."""

import io
import threading
import uuid
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from studies.files import bucket
from studies.files.folders import bucket_folder
from studies.files.unsettled import Mark, settle
from studies.withdrawal.withdraw import withdraw
from tests.services import Seaweed

CONTENT = bytes(range(256)) * (2**16 + 1)  # enough to go in parts
ERROR = b"<Error><Code>InternalError</Code><Message>Please try again.</Message></Error>"
OTHER_REGION = b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Seaweed(tmp_path_factory.mktemp("bucket")) as seaweed:
        yield seaweed


@pytest.fixture
def faults(server, settings):
    """Each (status, body) put here answers one request to join parts, in the server's place."""
    waiting = []

    class GoBetween(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # or each upload waits a second for leave to send

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "POST" and "uploadId" in self.path and waiting:
                (status, reply), headers = waiting.pop(0), {"Content-Type": "application/xml"}
            else:
                onward = HTTPConnection("127.0.0.1", server.port)
                onward.request(self.command, self.path, body, dict(self.headers))
                real = onward.getresponse()
                status, reply, headers = real.status, real.read(), dict(real.headers)
                onward.close()
            self.send_response(status)
            for name in headers.keys() & {"Content-Type", "ETag", "Etag"}:
                self.send_header(name, headers[name])
            self.send_header("Content-Length", len(reply))
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_PUT = do_POST = do_DELETE = answer

        def log_message(self, *message):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), GoBetween) as between:
        threading.Thread(target=between.serve_forever, args=[0.01]).start()
        for name, value in server.variables.items():
            setattr(settings, name, value.replace(str(server.port), str(between.server_port)))
        yield waiting
        between.shutdown()


def unfinished(server):
    found = server.client.list_multipart_uploads(Bucket="files")
    return {upload["Key"] for upload in found.get("Uploads", ())}


def half_send(server, name):
    """As a worker that was killed would leave it."""
    place = {"Bucket": "files", "Key": f"lab/{name}"}
    upload = server.client.create_multipart_upload(**place)["UploadId"]
    server.client.upload_part(**place, UploadId=upload, PartNumber=1, Body=b"a recording")
    assert f"lab/{name}" in unfinished(server)


@pytest.mark.parametrize("fault", [(200, ERROR), (200, b"  "), (503, ERROR), (400, OTHER_REGION)])
def test_a_file_is_whole_after_one_bad_answer(server, faults, fault):
    faults.append(fault)
    bucket.put(name := uuid.uuid4().hex, io.BytesIO(CONTENT))
    assert b"".join(bucket.blocks(name)) == CONTENT
    assert (faults, unfinished(server)) == ([], set())


def test_a_file_that_is_never_joined_is_an_error_and_leaves_no_parts(server, faults):
    faults += [(200, ERROR)] * 3
    with pytest.raises(bucket.BucketError, match=r"refused \(InternalError\)"):
        bucket.put("never", io.BytesIO(CONTENT))
    assert "never" not in server.names()
    assert unfinished(server) == set()


def test_an_erasure_takes_abandoned_parts_and_spares_those_on_their_way(
    server, faults, cast, django_capture_on_commit_callbacks
):
    folder, on_its_way = bucket_folder(cast.study.pk), Mark(cast.study.pk, "job-1-1", uuid.uuid4())
    bucket.put(f"unsettled/{on_its_way.name}")
    for name in (folder + on_its_way.key.hex, folder + uuid.uuid4().hex, "uploads/99/1/0-9"):
        half_send(server, name)
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(cast.study.participants.create(code="P01"), None)
    assert unfinished(server) == {f"lab/{folder}{on_its_way.key.hex}"}
    settle(on_its_way)
    assert unfinished(server) == set()
