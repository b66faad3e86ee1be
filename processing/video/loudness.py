"""Momentary loudness (ITU-R BS.1770), by FFmpeg's meter."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph

from processing.signals import Floats
from processing.stimulus_content import RATE_HZ

SILENCE_LUFS = -120.691  # what the meter reads with no sound at all
_FRAMES_AT_ONCE = 32
_FILLING_STEPS = 3  # the meter's 400 ms window is not full before the fourth


class LoudnessMeter:
    """A step's value is that of the 400 ms which end with it."""

    def __init__(self, start_s: float, duration_s: float) -> None:
        self._start_s, self._duration_s = start_s, duration_s
        self._graph: Graph | None = None
        self._form: tuple[object, ...] = ()
        self._pushed = 0
        self._values: list[float] = []

    def add(self, frame: av.AudioFrame) -> None:
        if not -1 < (frame.time or 0) - self._start_s < self._duration_s + 1:
            return
        form = frame.format.name, frame.layout.name, frame.sample_rate
        if form != self._form:  # broadcasts change between stereo and surround
            self._drain(last=True)
            self._graph, self._form = self._meter(frame), form
        assert self._graph is not None
        self._graph.push(frame)
        self._pushed += 1
        if not self._pushed % _FRAMES_AT_ONCE:
            self._drain()

    def finish(self) -> Floats:
        self._drain(last=True)
        values = np.full(max(round(self._duration_s * RATE_HZ), 1), SILENCE_LUFS)
        heard = self._values[: len(values)]
        values[: len(heard)] = heard
        if len(heard) == len(values) - 1 > 0:  # the last step is not a whole one
            values[-1] = values[-2]
        values[:_FILLING_STEPS] = values[: _FILLING_STEPS + 1][-1]
        return np.fmax(values, SILENCE_LUFS)

    def _meter(self, frame: av.AudioFrame) -> Graph:
        rate, graph = frame.sample_rate, Graph()
        # Steps are counted from the sound's own first sample, as any other meter counts them.
        late_s = (frame.time or 0) - self._start_s - len(self._values) / RATE_HZ
        first = round(((frame.time or 0) - int(round(late_s * RATE_HZ, 1)) / RATE_HZ) * rate)
        graph.threads = 1
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=rate,
                format=frame.format.name,
                layout=frame.layout.name,
                time_base=frame.time_base or Fraction(1, rate),
            ),
            # Sound that starts late or has gaps is filled with silence, to stay with the picture.
            # At a rate that is no multiple of ten, the meter's steps would drift.
            graph.add(
                "aresample",
                f"{48_000 if rate % RATE_HZ else rate}:async=1:first_pts={first}",
            ),
            graph.add("ebur128", "metadata=1:framelog=quiet"),
            graph.add("abuffersink"),
        ).configure()
        return graph

    def _drain(self, last: bool = False) -> None:
        if self._graph is None:
            return
        if last:
            self._graph.push(None)
        while True:
            try:
                reading = self._graph.pull().metadata.get("lavfi.r128.M")
            except (av.BlockingIOError, av.EOFError):
                return
            if reading is not None:
                self._values.append(float(reading))
