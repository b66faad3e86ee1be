"""The paper's inputs: resampled, filtered, scaled to 0-1, and cut into windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from processing.arrays import release
from processing.cleaning import filters
from processing.cleaning.cleaned import Cleaned
from processing.cleaning.emg import is_rectified
from processing.cleaning.gaps import blank, bridge, with_values, without_artefacts
from processing.errors import InputError
from processing.evaluation.contract import Method, Prepared
from processing.evaluation.protocols import Protocol
from processing.features.axes import stand_ins
from processing.features.clean import clean
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.methods.instances import SCALED_BY, scaling
from processing.methods.instances.streams import SACCADE_PARTS, Part, Stream
from processing.methods.units import shared_units
from processing.signals import Floats, Ints, Mask, Signal
from processing.study import Study, Trial, Visit
from processing.windows import Windows
from processing.workspace import Cache, Workspace

MAX_SAMPLES = 250_000_000
_FORMAT_VERSION = 1
_BRIDGED_GAP_S = 0.5  # a blink, or a lost packet
_SLOW_BELOW_HZ = {Kind.ECG: 5.0, Kind.PPG: 1.5, Kind.RESPIRATION: 0.25, Kind.EEG: 8, Kind.EMG: 8}
_USUALLY_SLOW_BELOW_HZ = 0.05


@dataclass(frozen=True, eq=False)
class Instances:
    windows: Windows
    values: Floats  # windows by samples by streams
    usable: Mask
    varies: Mask  # for each stream, whether it does in any usable window
    is_scaled: bool  # if not, each model scales it by `ranges` of its own training rows

    def ranges(self, rows: Ints) -> Floats | None:
        return None if self.is_scaled else scaling.stream_ranges(self.values, rows)


def prepare_instances(
    method: Method[Any, Any, Any], windows: Windows, streams: Sequence[Stream]
) -> Prepared[Instances]:
    """A window is usable when no stream has a gap in it, and not all are flat through its trial."""
    settings, workspace = method.settings, method.workspace
    shape = (len(windows), settings.length, len(streams))
    if np.prod(shape) > MAX_SAMPLES:
        raise InputError(
            f"These instances would hold {np.prod(shape):,} samples; the limit is "
            f"{MAX_SAMPLES:,}. Choose a lower sampling rate, a longer step or fewer channels."
        )
    published = method.protocol is Protocol.AS_PUBLISHED
    drop = settings.downsample == "drop" or (settings.downsample == "auto" and published)
    envelopes = settings.downsample == "auto" and not published
    by_trial, by_person = settings.scales_by_trial, settings.normalise == "person"
    units = {} if by_trial or by_person else shared_units(windows, [s.channel for s in streams])
    enveloped: set[str] = set()
    values = np.empty(shape, np.float32)
    flat = np.empty((len(windows), len(streams)), bool)

    def cut_visit(visit_and_rows: tuple[Visit, Ints]) -> Floats:
        """Gives each stream's range, where that is needed."""
        (visit, rows), ranges = visit_and_rows, np.zeros((2, len(streams)))
        for column, stream in enumerate(streams):
            if stream.part in SACCADE_PARTS:
                resampled = _saccades(windows.study, visit, stream, settings.rate_hz, workspace)
            else:
                pieces = [
                    p for p in windows.study.pieces(visit, stream.channel) if len(p.values) > 1
                ]
                for place, piece in enumerate(pieces if envelopes else ()):
                    if envelope := _emg_envelope(piece, settings.rate_hz, workspace):
                        pieces[place] = envelope
                        enveloped.add(stream.channel)
                resampled = [_at_rate(p, settings.rate_hz, drop, workspace.cache) for p in pieces]
                if not published:
                    resampled = [
                        _on_skin(*pair, workspace) for pair in zip(resampled, pieces, strict=True)
                    ]
            filtered = [_filtered(piece, stream, by_trial) for piece in resampled]
            if by_person:
                windows.study.check_unit(stream.channel, [visit.participant])
                ranges[:, column] = _recorded_range(resampled, filtered)
            for _, trial, places in windows[rows].by_trial():
                own = rows[places]
                flat[own, column] = is_flat = scaling.is_flat(
                    _in_trial(resampled, trial, settings.rate_hz)
                )
                samples = _in_trial(filtered, trial, settings.rate_hz)
                if by_trial:
                    samples = scaling.by_own_range(samples, is_flat)
                firsts = np.floor(windows.clip_time_s[own] * settings.rate_hz + 1e-3).astype(int)
                values[own, :, column] = samples.take(
                    firsts[:, None] + np.arange(settings.length), mode="clip"
                )
        return ranges

    visits = list(windows.by_visit())
    ranges = np.array(list(method.in_parallel(cut_visit, visits, "Preparing visit")))
    people = np.array([visit.participant for visit, _ in visits])
    for visit, rows in visits if by_person else ():
        lows, highs = ranges[people == visit.participant].swapaxes(0, 1)
        widest = np.array([np.fmin.reduce(lows), np.fmax.reduce(highs)])
        values[rows] = scaling.within(values[rows], widest)
    missing = np.asarray(np.isnan(values).any(axis=1))
    usable = np.asarray(~missing.any(axis=1) & ~flat.all(axis=1))
    varies = np.asarray(~flat[usable].all(axis=0))
    instances = Instances(windows, values, usable, varies, by_trial or by_person)
    notes = [] if by_trial else [f"Signals are scaled {SCALED_BY[settings.normalise]}."]
    notes += _notes(streams, missing, flat & usable[:, None])
    notes += [f"{channel_label(key)} was read as its envelope." for key in sorted(enveloped)]
    return Prepared(instances, usable, notes=notes, units=units)


def _emg_envelope(piece: Signal, rate_hz: float, workspace: Workspace) -> Signal | None:
    """Raw EMG lies above 20 Hz, so the low-pass before resampling would leave little but drift."""
    if piece.kind is not Kind.EMG or piece.rate_hz <= rate_hz or is_rectified(piece):
        return None
    return clean(piece, workspace=workspace).curves.get("envelope")


def _saccades(
    study: Study, visit: Visit, stream: Stream, rate_hz: float, workspace: Workspace
) -> list[Signal]:
    for axis in (stream.channel, *stand_ins(stream.channel, study.channels)):
        cleaned = (clean(piece, visit.signals, workspace) for piece in study.pieces(visit, axis))
        if usable := [gaze for gaze in cleaned if not gaze.problem]:
            return [_latest_saccade(gaze, stream.part, rate_hz) for gaze in usable]
    return []


def _latest_saccade(gaze: Cleaned, part: Part, rate_hz: float) -> Signal:
    """Each saccade's value, held until the next. A tracker too slow to show them gives speed."""
    grid = with_values(gaze.signal, np.empty(int(gaze.signal.duration_s * rate_hz)), rate_hz)
    if saccades := gaze.marks.get("saccades"):
        latest = np.searchsorted(saccades.times_s, grid.times_s, "right").clip(min=1) - 1
        seen = ~np.isnan(filters.sample_at(gaze.signal, grid.times_s))
        return with_values(grid, np.where(seen, saccades.values[part][latest], np.nan))
    return with_values(grid, filters.sample_at(gaze.curves.get("speed", gaze.signal), grid.times_s))


def _on_skin(resampled: Signal, piece: Signal, workspace: Workspace) -> Signal:
    """Without what cleaning finds was not read from skin, whose noise scaling would blow up."""
    if piece.kind not in (Kind.EDA, Kind.TEMPERATURE) or piece.unit != piece.kind.unit:
        return resampled
    cleaned = clean(piece, workspace=workspace)
    lost = np.isnan(filters.sample_at(cleaned.signal, resampled.times_s))
    return resampled if cleaned.problem else blank(resampled, lost)


def _at_rate(piece: Signal, rate_hz: float, drop: bool, cache: Cache) -> Signal:
    def compute() -> dict[str, Floats]:
        signal = bridge(without_artefacts(piece), _BRIDGED_GAP_S)
        after_start_s = np.arange(np.ceil(piece.duration_s * rate_hz - 1e-6)) / rate_hz
        if piece.rate_hz <= rate_hz:
            return {"values": filters.sample_at(signal, piece.start_s + after_start_s)}
        if drop:
            kept = np.rint(after_start_s * piece.rate_hz).astype(int)
            return {"values": signal.values.take(kept, mode="clip")}
        return {"values": filters.resample(signal, rate_hz).values}

    if drop or piece.rate_hz <= rate_hz:  # quicker than reading it back
        values = compute()["values"]
    else:
        key = ("resampled", _FORMAT_VERSION, piece.fingerprint, rate_hz)
        values = cache.arrays(key, compute)["values"]
    release(piece.values)
    return with_values(piece, values, rate_hz)


def _filtered(signal: Signal, stream: Stream, by_trial: bool) -> Signal:
    if signal.kind is Kind.EDA:
        signal = filters.low_pass(signal, 2.0)
    elif signal.kind is Kind.PPG:
        signal = filters.band_pass(signal, 30 / 60, 200 / 60)  # 30 to 200 beats a minute
    elif signal.kind is Kind.TEMPERATURE and by_trial:
        signal = filters.band_pass(signal, 0.005, 0.1, design="ellip")
    elif signal.kind is Kind.TEMPERATURE:  # its level is wanted
        signal = filters.low_pass(signal, 0.1)
    if stream.part not in ("slow", "fast"):
        return signal
    border_hz = min(_SLOW_BELOW_HZ.get(signal.kind, _USUALLY_SLOW_BELOW_HZ), signal.rate_hz / 4)
    slow = filters.low_pass(signal, border_hz, order=2)
    return slow if stream.part == "slow" else with_values(signal, signal.values - slow.values)


def _in_trial(pieces: Sequence[Signal], trial: Trial, rate_hz: float) -> Floats:
    """The trial's samples from whichever piece has them, and NaN where none does."""
    samples = np.full(int(trial.duration_s * rate_hz + 1e-3), np.nan)
    for piece in pieces:
        places = round((trial.onset_s - piece.start_s) * rate_hz) + np.arange(len(samples))
        inside = (places >= 0) & (places < len(piece.values)) & np.isnan(samples)
        samples[inside] = piece.values[places[inside]]
    samples[: int(trial.resumed_s * rate_hz)] = np.nan
    return samples


def _recorded_range(resampled: Sequence[Signal], filtered: Sequence[Signal]) -> Floats:
    """Of no width for a dead sensor, whose filter's ripple scaling would blow up."""
    usual = scaling.usual_range([piece.values for piece in filtered])
    is_dead = all(scaling.is_flat(piece.values) for piece in resampled)
    return np.full(2, usual.mean()) if is_dead else usual


def _notes(streams: Sequence[Stream], missing: Mask, flat: Mask) -> list[str]:
    notes = []
    for channel, column in {stream.channel: i for i, stream in enumerate(streams)}.items():
        label = channel_label(channel)
        if count := missing[:, column].sum():
            notes.append(
                f"{label} has a gap or was not recorded in {count:,} of {len(missing):,} windows, "
                "which were left out."
            )
        if count := flat[:, column].sum():
            notes.append(
                f"{label} is flat through the trials of {count:,} windows, and is read as a "
                "constant there."
            )
    return notes
