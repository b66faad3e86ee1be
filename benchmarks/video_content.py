"""Cuts, speed, memory and loudness of `valab video_content`, beside PySceneDetect and FFmpeg.

python -m benchmarks.video_content FOLDER

FOLDER holds clips that `spliced_film.SHOTS` names. The films made from them are kept there.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.spliced_film import SHOTS, Boundary, errors, load_shots, splice

FILMS = {"720p": (45, 2, 720), "180p": (200, 3, 180), "dissolves": (100, 4, 180)}
OURS = [sys.executable, "-c", "from labsite.cli import main; main()", "video_content", "--json"]
_PEER = (
    "import sys, scenedetect as s; found = s.detect(sys.argv[1], s.{}()); "
    "print([start.seconds for start, _ in found[1:]])"
)
PEERS = {
    n: [sys.executable, "-c", _PEER.format(n)] for n in ("ContentDetector", "AdaptiveDetector")
}


class Outcome(NamedTuple):
    printed: str
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(command: list[str], film: Path) -> Outcome:
    start = time.perf_counter()
    with subprocess.Popen([*command, film], stdout=subprocess.PIPE, text=True) as process:
        printed, (*_, used) = process.stdout.read(), os.wait4(process.pid, 0)
    cpu_s = used.ru_utime + used.ru_stime
    return Outcome(printed, time.perf_counter() - start, cpu_s, used.ru_maxrss / 1024)


def make_film(folder: Path, name: str, shots: int, seed: int, height: int) -> list[Boundary]:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    if not (truth := folder / f"{name}.json").exists():
        if not os.fork():
            footage = load_shots([folder / clip for clip in SHOTS if (folder / clip).exists()])
            size, path = (height * 16 // 9, height), folder / f"{name}.mp4"
            made = splice(footage, shots, seed, size, path, dissolving=name == "dissolves")
            truth.write_text(json.dumps([(one.frame, one.slack) for one in made]))
            os._exit(0)
        os.wait()
    return [Boundary(*one) for one in json.loads(truth.read_text())]


def compare(film: Path, truth: list[Boundary]) -> None:
    print(f"{film.name}: {len(truth)} cuts")
    for name, command in ({"VA Lab": OURS} | PEERS).items():
        outcome = run(command, film)
        found = json.loads(outcome.printed)
        missed, false = errors(truth, found["cuts_s"] if command is OURS else found)
        print(
            f"  {name:<17}{len(missed):3} missed {len(false):3} false {outcome.wall_s:6.2f} s "
            f"({outcome.cpu_s:.2f} s of CPU)"
        )


def memory(film: Path) -> None:
    longer = film.with_name("ten-times.mp4")
    repeat = ["-stream_loop", "9", "-i", film, "-c", "copy", longer]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *repeat], check=True)
    for one in (film, longer):
        outcome = run(OURS, one)
        print(f"{json.loads(outcome.printed)['duration_s'] / 60:.0f} min: {outcome.peak_mb:.0f} MB")


def loudness(film: Path) -> None:
    ours = np.array(json.loads(run(OURS, film).printed)["curves"]["loudness"]["values"])
    meter = ["-vn", "-af", "ebur128=metadata=1,ametadata=print:file=-", "-f", "null", "-"]
    log = subprocess.run(["ffmpeg", "-i", film, *meter], capture_output=True, text=True).stdout
    theirs = np.array(re.findall(r"r128\.M=(\S+)", log), float)[: len(ours)]
    gaps = np.abs(ours[: len(theirs)] - theirs)[theirs > -70]
    print(f"{film.name}: loudness within {gaps.max():.3f} LU of FFmpeg's, in {len(gaps)} steps")


def main(folder: Path) -> None:
    for name, (shots, seed, height) in FILMS.items():
        truth = make_film(folder, name, shots, seed, height)
        compare(folder / f"{name}.mp4", truth)
    memory(folder / "180p.mp4")
    for name in ("180p.mp4", "friday.mp4", "bigbuckbunny.mp4", "box.mp4", "cup.mp4"):
        if (folder / name).exists():
            loudness(folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
