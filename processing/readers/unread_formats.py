"""Formats that are known but not read, each with the way to get its data in."""

import re
from pathlib import Path

from processing.errors import InputError

_AS_EDF = "Export it as EDF"
_BY_ENDING = {
    ".adicht .adidat .adiset": "a LabChart file. In LabChart, export it as LabChart Text",
    ".h5 .hdf5 .hdf": "an HDF5 file. If OpenSignals wrote it, use the .txt file that OpenSignals "
    "saves too; if not, export it as CSV or EDF",
    ".nwb": f"a Neurodata Without Borders file. {_AS_EDF}",
    ".cnt .avg": f"a Neuroscan or ANT Neuro file. {_AS_EDF} or BrainVision",
    ".mff .egi": f"an EGI Net Station file. {_AS_EDF}",
    ".smr .smrx": f"a Spike2 file. {_AS_EDF} or as spreadsheet text",
    ".poly5": f"a TMSi file. {_AS_EDF}",
    ".5fs .ams": "a VU-AMS file. In VU-DAMS, export its signals as EDF or text",
    ".mw .mwi .mwx": "a MindWare file. Export it as text or EDF",
    ".snirf .nirs": "an fNIRS file. Export the channels that you need as CSV",
    ".tdms": "a LabVIEW TDMS file. Export it as CSV",
    ".gtl": "an AcqKnowledge template, with no samples. Use the .acq file",
    ".pldata": "a Pupil Core recording. In Pupil Player, export it and add pupil_positions.csv",
    ".idf": "an SMI eye tracker's file. Convert it to text with SMI's IDF Converter",
    ".sbem": "a Movesense log. Convert it to CSV with Movesense's data logger tool",
    ".tcx .gpx": "a sports watch's track. Export the activity's original .fit file instead",
    ".edat .edat2 .edat3 .emrg2 .emrg3": "an E-Prime data file. Add the .txt log beside it, or "
    "export it from E-DataAid as tab-delimited text",
    ".psydat": "a PsychoPy data file. Add the .csv file beside it",
    ".sav .dta .sas7bdat .jasp .omv": "a statistics program's file. Export it as CSV",
    ".rds .rdata .rda": "an R data file. Save the table with write.csv()",
    ".pkl .pickle": "a Python pickle, which could run code. Save its arrays as .npz or CSV",
    ".parquet .feather .arrow": "a Parquet or Arrow table. Save it as CSV",
    ".numbers": "an Apple Numbers file. Export it as .xlsx or CSV",
    ".7z .rar .tar .tgz .bz2 .xz": "an archive, but not a zip. Unpack it, or zip the folder",
}
_WHAT_IT_IS = {ending: what for endings, what in _BY_ENDING.items() for ending in endings.split()}
_BY_FIRST_BYTES = {
    rb"SR_RESEARCH": "an EyeLink data file. Convert it to .asc with SR Research's EDF2ASC",
    rb"\x89HDF": _WHAT_IT_IS[".h5"],
    rb"\d+,\d+,\d+,[A-Z][A-Z\d%],\d,\d+,": "EmotiBit's raw file. Run the EmotiBit DataParser on "
    "it, and add the files that it writes",
}


def refuse_unread_format(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(64)
    marked = (what for mark, what in _BY_FIRST_BYTES.items() if re.match(mark, start))
    if what := _WHAT_IT_IS.get(path.suffix.casefold()) or next(marked, None):
        raise InputError(f"{path.name} is {what}.")
