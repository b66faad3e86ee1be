"""The demo: a small simulated study, written in the plain layout for the real importer."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from processing.kinds import Kind
from processing.signals import Signal
from processing.simulation.clips import Clip
from processing.simulation.feelings import NEUTRAL, SCALE
from processing.simulation.study import ALL_CHANNELS, Simulation, simulate
from processing.simulation.videos import write_video
from processing.study import Visit

NAME = "Film viewing (simulated)"
_DIMENSIONS = ("valence", "arousal")
_DEVICES = {
    "amplifier": (Kind.ECG, Kind.EMG),
    "wristband": (Kind.PPG, Kind.ACCELERATION),
    "skin-and-belt": (Kind.EDA, Kind.RESPIRATION, Kind.TEMPERATURE, Kind.TRIGGER),
    "headset": (Kind.EEG, Kind.EOG),
    "eye-tracker": (Kind.PUPIL, Kind.GAZE),
    "watch": (Kind.HEART_RATE, Kind.BEAT_INTERVAL, Kind.OTHER),
}


def write_demo(
    folder: Path, participants: int = 8, clips: int = 6, clip_s: float = 60.0, seed: int = 0
) -> Simulation:
    simulation = simulate(
        participants, clips, clip_s, ALL_CHANNELS, seed=seed, conditions=3, faults=True
    )
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    for number, clip in enumerate(simulation.clips):
        write_video(clip, folder / "videos" / f"{clip.code}.mp4", seed + number)
    write_layout(folder, simulation, seed)
    return simulation


def write_layout(folder: Path, simulation: Simulation, seed: int = 0) -> None:
    """Everything but the videos."""
    _write_descriptions(folder, simulation, seed)
    for visit in simulation.study.visits:
        _write_recordings(folder / "recordings" / visit.participant, visit.signals)
        _write_ratings(folder / "annotations" / visit.participant, visit)


def _write_descriptions(folder: Path, simulation: Simulation, seed: int) -> None:
    scales = dict.fromkeys(_DIMENSIONS, (SCALE.low, SCALE.high))
    description = {"name": NAME, "simulated": True, "scales": scales}
    (folder / "study.json").write_text(json.dumps(description, indent=2), encoding="utf-8")

    rng, people = np.random.default_rng(seed), simulation.study.participants
    attributes = {
        "participant": people,
        "age": rng.integers(19, 46, len(people)),
        "gender": rng.permutation(np.resize(["female", "male"], len(people))),
    }
    pl.DataFrame(attributes).write_csv(folder / "participants.csv")
    pl.DataFrame(map(_describe, simulation.clips)).write_csv(folder / "stimuli.csv")
    pl.DataFrame(
        {
            "participant": visit.participant,
            "stimulus": trial.stimulus,
            "start": trial.onset_s,
            "end": trial.end_s,
            "condition": trial.condition or None,
            "role": trial.role.value,
            "emotion": trial.emotion or None,
        }
        for visit in simulation.study.visits
        for trial in visit.trials
    ).write_csv(folder / "trials.csv")


def _describe(clip: Clip) -> dict[str, str | float]:
    return {
        "stimulus": clip.code,
        "title": clip.title,
        "emotion": clip.mood.emotion,
        "valence": round(NEUTRAL + clip.mood.valence, 1),
        "arousal": round(NEUTRAL + clip.mood.arousal, 1),
    }


def _write_recordings(folder: Path, signals: Sequence[Signal]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for device, kinds in _DEVICES.items():
        own = [signal for signal in signals if signal.kind in kinds]
        if not own:
            continue
        columns = {_heading(signal): signal.values.astype(float).round(3) for signal in own}
        table = pl.DataFrame({"time (s)": own[0].times_s.round(7), **columns}, nan_to_null=True)
        table.write_csv(folder / f"{device}.csv")


def _heading(signal: Signal) -> str:
    named_enough = signal.name == signal.kind or signal.kind is Kind.OTHER
    name = signal.name if named_enough else f"{signal.kind} {signal.name}"
    return f"{name} ({signal.unit})" if signal.unit else name


def _write_ratings(folder: Path, visit: Visit) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pl.concat(
        pl.DataFrame(
            {"time": np.round(trial.onset_s + times_s, 3)}
            | {rating.dimension: rating.values for rating in trial.ratings}
        )
        for trial in visit.trials
        if trial.ratings and (times_s := trial.ratings[0].times_s) is not None
    ).write_csv(folder / "ratings.csv")
