"""A class that watches and rates one video at once, while other downloads of it are stalled."""

import random
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import requests

from tests.live import PATIENCE_S

VIDEO_BYTES = 24 * 2**20  # more than the buffers between a server and a client hold
VIDEO_S = 10
SET_UP = """
import random
from studies.access.studies import create_study
from studies.access.tokens import digest
from studies.collection import links
from tests.collection.rater import make_task
from tests.examples import stored_file
task = make_task(study := create_study(None, "Class"), videos=1)
task.videos.update(playable=stored_file(study, random.Random(0).randbytes({size}), "film.mp4"))
print(*links.make_links(task, None, links.unused_codes(study, {people}), 7).values())
for link in task.links.all():
    links.consent(link, digest(task.consent_text))
"""
RATED = """
from studies.recordings.models import Annotation
print(Annotation.objects.values("trial__visit__participant").distinct().count())
"""


def hold_class(lab, people, stalled, piece_bytes, pace_s=0.0):
    """Each person fetches a piece of video and sends ratings for each second, `pace_s` apart.

    Returns the seconds that each request took, and how many people's ratings were stored.
    """
    paths = lab.python(SET_UP.format(size=VIDEO_BYTES, people=people)).split()
    video, taken_s = random.Random(0).randbytes(VIDEO_BYTES), []

    def ask(browser, method, path, **options):
        began = time.perf_counter()
        answer = browser.request(method, lab.url + path, timeout=PATIENCE_S, **options)
        taken_s.append(time.perf_counter() - began)
        answer.raise_for_status()
        return answer.content

    def take_part(path):
        began_s = time.time() + pace_s * random.Random(path).random()
        with requests.Session() as browser:
            for second in range(VIDEO_S):
                time.sleep(max(0, began_s + second * pace_s - time.time()))
                start, end = second * piece_bytes, (second + 1) * piece_bytes
                wanted = {"Range": f"bytes={start}-{end - 1}"}
                assert ask(browser, "GET", f"{path}videos/1/", headers=wanted) == video[start:end]
                times_s = [second + tenth / 10 for tenth in range(1, 11)]
                rows = [[t, began_s + t, 1 + t / 2, 7.0] for t in times_s]
                report = {"kind": "samples", "video": 1, "rows": rows, "devices": ["mouse"]}
                report |= {"clock_offset_s": 0, "clock_error_s": 0.01, "after": ""}
                ask(browser, "POST", f"{path}progress/", json={"reports": [report]})
            ended = {"kind": "ended", "video": 1}
            ask(browser, "POST", f"{path}progress/", json={"reports": [ended]})
            ask(browser, "GET", "/healthz")

    with ExitStack() as running:
        web = running.enter_context(lab.start("serve", "--port", lab.port, stdout=subprocess.PIPE))
        running.callback(web.kill)
        assert web.stdout.readline()
        for path in paths[:stalled]:
            paused = running.enter_context(socket.socket())
            paused.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            paused.settimeout(PATIENCE_S)
            paused.connect(("127.0.0.1", lab.port))
            paused.sendall(f"GET {path}videos/1/ HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert paused.recv(12) == b"HTTP/1.1 200"
        with ThreadPoolExecutor(people) as pool:
            list(pool.map(take_part, paths))
    return taken_s, int(lab.python(RATED))
