"""GDF 1 and 2, as BioSig and OpenViBE write them."""

import struct
from pathlib import Path

from processing.readers.devices import mne_raw
from processing.readers.recording import Recording
from processing.readers.source import SourceFile

_IN_VOLTS = (4256, 4274, 4275)  # GDF 2's codes for V, mV and µV


def read(source: SourceFile) -> Recording:
    import mne  # slow to import, and grouping files does not need it

    # Whole, since MNE brings slower channels to the fastest rate one requested stretch at a time.
    raw = mne.io.read_raw_gdf(source.path, preload=True, verbose="error")
    units = _units(source.path, len(raw.ch_names))
    channels = mne_raw.channels_of(raw, mne_raw.samples(raw, source), units)
    dated = raw.info["meas_date"]
    started_at = dated and dated.replace(tzinfo=None)  # MNE calls the file's wall clock UTC
    return Recording("GDF", channels, mne_raw.events_of(raw, channels), started_at)


def _units(path: Path, count: int) -> list[str]:
    """The units of MNE's values. It turns some into volts, and does not say which."""
    with path.open("rb") as file:
        first_version = float(file.read(8)[4:]) < 1.9
        file.seek(256 + 96 * count)
        fields = file.read(8 * count)
    width = 8 if first_version else 6
    texts = [
        fields[n * width : (n + 1) * width].strip(b"\0 ").decode("latin-1") for n in range(count)
    ]
    if first_version:
        return ["V" if text.startswith("uV") else text for text in texts]
    codes = struct.unpack_from(f"<{count}H", fields, 6 * count)
    return ["V" if code in _IN_VOLTS else text for code, text in zip(codes, texts, strict=True)]
