"""What a channel measures, judged by its name and unit."""

import re

from processing.kinds import Kind
from processing.names import words
from processing.readers.units import can_convert, known_unit

_ELECTRODE = "((fp|af|f|ft|fc|t|c|tp|cp|p|po|o)(z| ([1-9]|10))|iz)"
# In order: a rate or an interval derived from a waveform must not be taken for the waveform.
_NAMES = {
    Kind.OTHER: "quality|confidence|valid|validity|battery|range|error|contact|ambient|room|hrv"
    "|differentiated|derivative|derived|phasic|tonic|scr|peaks?"
    "|(resp|rsp|respiration|respiratory|breathing|sampl(e|ing)) rate|spo 2",
    Kind.HEART_RATE: "hr|bpm|heart ?rate|(pulse|ecg|ppg) ?rate",
    Kind.BEAT_INTERVAL: "ibi|rri?|r r|ppi|(pp|nn|beat|interbeat) intervals?",
    Kind.ECG: "ecg|ekg|electrocardiogram|mlii|av[rlf]|lead i{1,3}|^i{1,3}$|^(v|mcl)( [1-6])?$",
    Kind.PPG: "ppg|bvp|pleth|cardiac|pulse|photoplethysmogra(m|phy)",
    Kind.EDA: "eda|gs[rc]|scl?|electrodermal|galvanic|(skin ?)?conductance|skin ?resistance",
    Kind.TEMPERATURE: "temp|temperature|skt|tmp|skintemp",
    Kind.RESPIRATION: "resp|rsp|respiration|respiratory|breath|breathing|pzt|airflow",
    Kind.EMG: "[fs]?emg|zygomaticus|corrugator|trapezius",
    Kind.EOG: r"[hvlri]?eog\w*",
    Kind.EEG: f"eeg|^{_ELECTRODE}( ({_ELECTRODE}|[am] [12]|ref))?$",
    Kind.GAZE: "gaze",
    Kind.PUPIL: "pupil",
    Kind.ACCELERATION: "acc[xyz]?|accel|acceleration|accelerometer",
    Kind.TRIGGER: "trig|triggers?|markers?|status|events?|stim|sti|ttl|digital|label|stimulus"
    "|condition|video",
}
_PATTERNS = {kind: re.compile(rf"\b({names})\b") for kind, names in _NAMES.items()}
_KIND_OF_UNIT = {"µS": Kind.EDA, "°C": Kind.TEMPERATURE, "°F": Kind.TEMPERATURE}


def guess_kind(name: str, unit: str = "") -> Kind:
    """OTHER where the name says nothing, or the unit contradicts it (pupil size in pixels)."""
    spoken = " ".join(words(name))
    named = next((kind for kind, pattern in _PATTERNS.items() if pattern.search(spoken)), None)
    usual_unit = known_unit(unit) or ""
    if named in (Kind.ECG, Kind.PPG) and usual_unit in ("bpm", "ms"):
        return Kind.HEART_RATE if usual_unit == "bpm" else Kind.BEAT_INTERVAL
    if named is Kind.RESPIRATION and usual_unit == "bpm":
        return Kind.OTHER
    if usual_unit == "µV" and re.fullmatch("[am] [12]", spoken):  # ear and mastoid references
        return Kind.EEG
    if named is Kind.EDA and "resistance" in spoken and not usual_unit:
        return Kind.OTHER
    kind = named or _KIND_OF_UNIT.get(usual_unit, Kind.OTHER)
    return kind if can_convert(unit, kind) else Kind.OTHER
