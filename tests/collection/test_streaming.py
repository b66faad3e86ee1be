"""Videos too large to download first, over a simulated line that fails part of the way."""

import threading

import numpy as np
import pytest
from django.http import HttpResponse

from studies.collection import links
from studies.collection.models import Viewing
from studies.collection.views import participant
from studies.files.models import StoredFile
from tests.collection.test_in_browser import IMPATIENT
from tests.examples import stored_file
from tests.live import PATIENCE_S, wait_until
from tests.processing.test_video_content import ffmpeg

VIDEO_S = 5


class FaultyLine:
    """Until it is `mended`, nothing past a share of the file arrives.

    The line either hangs there, or `drops` the connection and refuses new ones.
    """

    def __init__(self, monkeypatch, share, drops):
        self.share, self.drops = share, drops
        self.failed, self.mended = threading.Event(), threading.Event()
        self.respond_soundly = participant.media_response
        monkeypatch.setattr(participant, "media_response", self.respond)

    def respond(self, request, stimulus, part):
        if self.drops and self.failed.is_set() and not self.mended.is_set():
            return HttpResponse(status=503)
        response = self.respond_soundly(request, stimulus, part)
        if request.method == "GET":
            first = int(response.get("Content-Range", "bytes 0-")[6:].partition("-")[0])
            left = self.share * stimulus.playable.path.stat().st_size - first
            response.streaming_content = self.carry(response.streaming_content, left)
        return response

    def carry(self, pieces, left):
        for piece in pieces:
            if (left := left - len(piece)) < 0 and not self.mended.is_set():
                self.failed.set()
                if self.drops:
                    raise ConnectionAbortedError
                self.mended.wait(PATIENCE_S)
            yield piece


@pytest.mark.parametrize("drops", [False, True])
def test_a_stall_is_one_break_and_loses_no_frame(
    cast, live_server, page, monkeypatch, tmp_path, drops
):
    padded = "-b:v 8M -maxrate 8M -bufsize 1M -x264-params filler=1 -g 25 -movflags faststart"
    source = ("-f", "lavfi", "-i", f"testsrc2=s=64x36:d={VIDEO_S}")
    ffmpeg(*source, *padded.split(), path := tmp_path / "a.mp4")
    file = stored_file(cast.study, path.read_bytes())
    StoredFile.objects.update(size=400e6)
    task = cast.study.rating_tasks.create(gap_s=1)
    task.videos.create(
        study=cast.study, form="video", playable=file, media_type="video/mp4", duration_s=VIDEO_S
    )
    url = links.make_links(task, None, ["P01"], 1)["P01"]
    task.links.update(practised=True)
    line = FaultyLine(monkeypatch, 0.6, drops)
    page.add_init_script(IMPATIENT)
    page.goto(live_server.url + url)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()

    wait_until(lambda: Viewing.objects.get().rated_s > 2, "it has played what arrived")
    page.get_by_text("No connection" if drops else "Getting ready").wait_for()
    line.mended.set()
    carry_on, thanks = page.get_by_role("button", name="Carry on"), page.get_by_text("Thank you")
    while not thanks.is_visible():
        carry_on.or_(thanks.filter(visible=True)).wait_for()
        if carry_on.is_visible():
            carry_on.click()

    viewing = Viewing.objects.get()
    assert np.diff([0, *viewing.samples[:, 0], VIDEO_S]).max() < 1
    stall = next(one for one in viewing.stalls if 2 < one["at_s"] < 3 and one["length_s"] > 0.5)
    assert stall["cause"] == "waiting for the video"
    assert viewing.stimulus.trials.filter(resumed_s__gt=stall["at_s"]).exists()
