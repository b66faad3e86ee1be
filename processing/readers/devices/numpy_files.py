"""NumPy's .npy and .npz files."""

import zipfile

import numpy as np

from processing.errors import InputError
from processing.readers import limits
from processing.readers.devices.named_arrays import name_in, recording_of
from processing.readers.recording import Recording
from processing.readers.source import SourceFile


def read(source: SourceFile) -> Recording:
    path = source.path
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(entry.file_size for entry in archive.infolist())
            limits.check_unpacked_size(path.name, path.stat().st_size, unpacked)
            with np.load(path) as arrays:
                fields = dict(arrays)
        else:
            array = np.lib.format.open_memmap(path, "r")
            fields = {name_in(path.stem) if np.squeeze(array).ndim == 1 else "": np.asarray(array)}
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise InputError(
            f"{path.name} holds Python objects, which could run code. Save plain arrays, as with "
            "np.savez(file, ecg=ecg, fs=250)."
        ) from None
    return recording_of(fields, "NumPy", source)
