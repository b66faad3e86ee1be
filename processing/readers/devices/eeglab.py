"""EEGLAB data sets: a MATLAB file (.set) that holds its samples or keeps them in an .fdt file."""

from pathlib import Path

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices import mne_raw
from processing.readers.devices.matlab import check_self_contained
from processing.readers.recording import Recording
from processing.readers.source import Listing, SourceFile, named

_IN_MICROVOLTS = (Kind.EEG, Kind.ECG, Kind.EMG, Kind.EOG)


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """The .fdt file of the same name or, as the set may have been renamed, one with no set."""
    files = listing(path.parent)
    if data := named(f"{path.stem}.fdt", files):
        return (data,)
    strays = (file for file in files if file.suffix.casefold() == ".fdt")
    return tuple(file for file in strays if not named(f"{file.stem}.set", files))


def read(source: SourceFile) -> Recording:
    import mne  # slow to import, and grouping files does not need it

    name = source.path.name
    check_self_contained(source.path)
    try:
        raw = mne.io.read_raw_eeglab(source.path, verbose="error")
    except FileNotFoundError:
        raise InputError(f"{name} needs its .fdt file. Put it in the same folder.") from None
    except TypeError as error:
        if "number of trials" not in str(error):
            raise
        raise InputError(f"{name} is cut into epochs. Add the continuous data set.") from None
    # EEGLAB states no units. MNE takes every channel to be in µV, and gives it in volts.
    values = mne_raw.samples(raw, source, [1e-6] * len(raw.ch_names))
    kinds = map(mne_raw.kind_of, raw.ch_names, raw.get_channel_types(), [""] * len(values))
    units = ["µV" if kind in _IN_MICROVOLTS else "" for kind in kinds]
    events = mne_raw.events_of(raw)
    cuts = sum(event.label == "boundary" and event.time_s > 0 for event in events)
    note = (
        f"Stretches were cut out or joined at {cuts:,} “boundary” events. Its own events fit the "
        "samples, but after the first cut its times no longer match other devices'."
    )
    channels = mne_raw.channels_of(raw, values, units)
    return Recording("EEGLAB", channels, events, notes=(note,) if cuts else ())
