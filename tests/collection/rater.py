"""A stand-in for a participant's browser, and a task for it to do."""

import time

import numpy as np
from django.test import Client

from studies.access.tokens import digest
from studies.collection import links
from tests.examples import stored_file

VIDEO_S = 10


def make_task(study, videos=2, **choices):
    task = study.rating_tasks.create(**choices)
    for number in range(videos):
        code = f"film-{task.pk}-{number}"
        playable = stored_file(study, code.encode(), f"{code}.mp4")
        task.videos.add(
            study.stimuli.create(
                code=code,
                form="video",
                playable=playable,
                media_type="video/mp4",
                duration_s=VIDEO_S,
            )
        )
    return task


class Rater:
    def __init__(self, task, code="P01", agree=True):
        self.task, self.client = task, Client()
        self.url = links.make_links(task, None, [code], 7)[code]
        self.link = task.links.get(participant__code=code)
        self.began_s = time.time()
        if agree:
            self.agree()

    def agree(self):
        response = self.client.post(self.url, {"agreed": digest(self.task.consent_text)})
        self.link.refresh_from_db()
        return response

    def get(self, path=""):
        return self.client.get(self.url + path)

    def send(self, *reports):
        body = {"reports": reports}
        return self.client.post(self.url + "progress/", body, "application/json").status_code

    def samples(self, from_s, to_s, late_s=0, video=1, **changes):
        """Valence rises with video time, so a misplaced sample shows."""
        times_s = np.arange(round(from_s * 10) + 1, round(to_s * 10) + 1) / 10
        width = 2 + len(self.task.scales)
        rows = [[t, self.began_s + t + late_s, 1 + t / 2, 7.0][:width] for t in times_s.tolist()]
        return {
            "kind": "samples",
            "video": video,
            "rows": rows,
            "clock_offset_s": -42.5,
            "clock_error_s": 0.01,
            "after": "",
            "devices": ["touch"],
        } | changes

    def viewing(self, number=1):
        return self.link.viewings.get(number=number)


def ended(video=1):
    return {"kind": "ended", "video": video}
