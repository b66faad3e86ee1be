"""MATLAB files of any version, with the signals as variables or as fields of a structure."""

from pathlib import Path
from typing import Any

from processing.errors import InputError
from processing.readers import limits
from processing.readers.devices.complaints import complaints
from processing.readers.devices.named_arrays import recording_of
from processing.readers.recording import Recording
from processing.readers.source import Listing, SourceFile, named

# Variables that mark a program's own layout, whose arrays are not simply channels.
_OTHER_LAYOUTS = {
    ("datastart", "dataend"): "LabChart's MATLAB export. Export it as LabChart Text instead",
    ("nbchan", "pnts"): "an EEGLAB data set. Give it the ending .set",
    ("trial", "label"): "FieldTrip data. Write it as EDF or BrainVision with ft_write_data",
}


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    if named(f"{path.stem}.hea", listing(path.parent)):
        raise InputError(f"{path.name} is part of a WFDB record. Choose its header (.hea).")
    return ()


def read(source: SourceFile) -> Recording:
    import pymatreader  # slow to import, and grouping files does not need it

    check_self_contained(source.path)
    with complaints("pymatreader", []):
        variables = pymatreader.read_mat(source.path)
    for fields in (variables, *(v for v in variables.values() if isinstance(v, dict))):
        for marks, what in _OTHER_LAYOUTS.items():
            if set(marks) <= set(fields):
                raise InputError(f"{source.path.name} is {what}.")
    return recording_of(variables, "MATLAB", source)


def check_self_contained(path: Path) -> None:
    """From version 7.3 it is HDF5, whose arrays may be links to any file on the server."""
    import h5py

    if not h5py.is_hdf5(path):
        return
    sizes = []
    with h5py.File(path) as file:

        def leads_away(name: str, link: Any) -> bool | None:
            if not isinstance(link, h5py.HardLink):
                return True
            item = file[name]
            if isinstance(item, h5py.Dataset):
                sizes.append(item.nbytes)
                return bool(item.external or item.is_virtual) or None
            return None

        if file.visititems_links(leads_away):
            raise InputError(f"{path.name} refers to data in other files. Save it again whole.")
    limits.check_unpacked_size(path.name, path.stat().st_size, sum(sizes))
