"""FIF, as MNE-Python and MEGIN systems write continuous data, in SI units."""

import re
from datetime import timedelta
from pathlib import Path

from processing.errors import InputError
from processing.readers.devices import mne_raw
from processing.readers.recording import Recording
from processing.readers.source import Listing, SourceFile

_UNITS = {1: "m", 5: "K", 107: "V", 109: "Ω", 110: "S", 114: "°C", 210: "px"}  # by FIFF's codes
_MEG = ("mag", "grad", "ref_meg", "chpi", "ias", "syst", "exci")


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """A long recording goes on in `name-1.fif`, or in BIDS from `split-01` to `split-02`."""
    stem, _, ending = path.name.partition(".")
    later = rf"{re.escape(stem)}-\d+".replace(r"split\-01", r"split\-\d+")
    if "split-01" in stem:
        later = later.removesuffix(r"-\d+")
    parts = (
        f for f in listing(path.parent) if re.fullmatch(rf"{later}\.{re.escape(ending)}", f.name)
    )
    return tuple(part for part in parts if part != path)


def read(source: SourceFile) -> Recording:
    import mne  # slow to import, and grouping files does not need it

    notes: list[str] = []
    try:
        raw = mne.io.read_raw_fif(source.path, allow_maxshield="yes", verbose="error")
    except ValueError as error:
        if "Split raw file" in str(error):
            raise InputError(
                f"{source.path.name} needs its next part. Put all parts in one folder, under the "
                "names that they were saved with."
            ) from None
        if "No raw data" not in str(error):
            raise
        raise InputError(
            f"{source.path.name} holds no continuous data: it has epochs or averages, or is cut "
            "short. Add the raw file."
        ) from None
    types = raw.get_channel_types()
    if meg := [name for name, of in zip(raw.ch_names, types, strict=True) if of in _MEG]:
        if len(meg) == len(types):
            raise InputError(f"{source.path.name} holds only MEG channels, which are not analysed.")
        raw.drop_channels(meg)
        notes.append(f"{len(meg):,} MEG channels were left out.")
    units = [
        "" if of == "stim" else _UNITS.get(int(channel["unit"]), "")
        for channel, of in zip(raw.info["chs"], raw.get_channel_types(), strict=True)
    ]
    channels = mne_raw.channels_of(raw, mne_raw.samples(raw, source), units)
    dated = raw.info["meas_date"]
    started_at = dated and dated + timedelta(seconds=raw.first_time)
    return Recording("FIF", channels, mne_raw.events_of(raw, channels), started_at, tuple(notes))
