"""The formats, and how each is recognised. A reader is imported only when a file needs it."""

import re
import zipfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from processing.readers import limits
from processing.readers.archive import broken_zip
from processing.readers.unread_formats import refuse_unread_format


@dataclass(frozen=True)
class Format:
    module: str
    name: str = ""  # a pattern that the end of the file's name must match
    head: str = ""  # a pattern that its first lines must contain
    ratings: bool = False  # can be inspected, but is never stored as a recording
    part: bool = False  # read alone only if no recording takes it as a companion
    asks: bool = False  # the patterns do not settle it, but the reader's `accepts(path)` does

    @property
    def reader(self) -> ModuleType:
        return import_module(f"processing.readers.{self.module}")


_E4_START = r"(\d{10}([.,]\d+)?|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?)"
_E4_HEAD = rf"^({_E4_START}[,;\t \xa0]*){{1,3}}(IBI|\n\s*((1|4|32|64)([.,]0+)?\b[,;\t ]*){{1,3}}$)"
# In a file with an E4's name, a start row or a rate row is enough, so as to say what is wrong.
_E4_PARTLY = (
    r"\A(1[.,]\d+E\+?0?9|1([,.\s]\d{3}){3}|(\d{10}\.0{6}[, ]*){1,3}$|.*\d, IBI$"
    r"|(.*\d.*\n)?((1|4|32|64)\.0{6}[, ]*){1,3}$)"
)

_NUMBER = r"[-+]?(\d[\d.]*|\.\d+)(e[-+]?\d+)?|nan"
_ROW_OF_NUMBERS = rf"\A\[?([^,;\t\n]{{0,80}}[,;\t] *)?(?:(?>{_NUMBER})[,;\t ]++){{20}}"
# The annotators that PhysioNet's databases and WFDB's detectors use.
WFDB_ANNOTATORS = "atr|ari|ecg|w?qrsc?|[gs]qrs|wabp|man|q[12t][c12]|pu[01]?|apn|st|breath|trigger"

FORMATS = (
    Format("devices.edf", name=r"\.(edf|bdf|rec)"),
    Format("devices.biopac", name=r"\.acq"),
    Format("devices.brainvision", name=r"\.vhdr"),
    Format("devices.xdf", name=r"\.xdf(z|\.gz)?"),
    Format("devices.physionet", name=r"\.hea"),
    Format("devices.physionet", name=rf"\.({WFDB_ANNOTATORS})", part=True, asks=True),
    Format("devices.eeglab", name=r"\.set"),
    Format("devices.fif", name=r"\.fif(\.gz)?"),
    Format("devices.gdf", name=r"\.gdf"),
    Format("devices.matlab", name=r"\.mat"),
    Format("devices.numpy_files", name=r"\.np[yz]"),
    Format("devices.garmin", name=r"\.fit"),
    Format("devices.embraceplus", name=r"\.avro"),
    Format("devices.bids", name=r"_(physio|stim)\.tsv\.gz"),
    Format("devices.bids", name=r"_physioevents\.tsv\.gz", part=True),
    Format("devices.bids", name=r"\bsub-\w.*_(physio|stim)\.tsv"),
    Format("devices.empatica_e4", name=r"\.zip"),
    Format("devices.empatica_e4", head=_E4_HEAD),
    Format("devices.empatica_e4", r"tags.*\.csv", rf"\A({_E4_START}\s*)*+\Z"),
    Format("devices.empatica_e4", r"(acc|bvp|eda|temp|hr|ibi)\.csv", _E4_PARTLY),
    Format("devices.biopac_text", head=r"^[\d.,]+ msec/sample.*\n\d+ channels?"),
    Format("devices.labchart", head=r"^ChannelTitle="),
    Format("devices.eyelink", head=r"^\*\* (CONVERTED FROM|TYPE: EDF_FILE|VERSION: EYELINK)"),
    Format("devices.mind_monitor", head=r"^(?=.*\bTime.?Stamp\b).*\bRAW.TP.?9"),
    Format("devices.emotibit", head=r"^(?=.*Emoti.?Bit.?Timestamp).*Type.?Tag"),
    Format(
        "devices.movesense", head=r"^ *(Timestamp[,;\t ]+Sample|Average[,;\t ]+RRData)[,;\t ]*$"
    ),
    Format("devices.events", head=r"\ATimestamp,Type,Content$"),
    Format("devices.opensignals", head=r"^# ?OpenSignals Text File"),
    Format("devices.openbci", head=r"^%OpenBCI Raw"),
    Format("devices.shimmer", head=r"_Timestamp\w*_CAL\b"),
    Format("devices.polar", head=r"\bPhone.timestamp"),
    Format("devices.pupil_labs", head=r"^(?=.*\beye.id\b).*\bdiameter\b"),
    Format("devices.tobii", head=r"^(?=.*Recording.?timestamp).*(Pupil|Gaze.?point)"),
    Format("devices.tobii", head=r"^(System|Data) properties:|\bPupilLeft\b.*\bValidityLeft"),
    Format("devices.events", head=r"^(?=(.*[,;\t] ?)?onset\b)(.*[,;\t] ?)?duration\b"),
    Format("devices.rating_tools", head=r"^Time of Rating\b|Lower Label\b", ratings=True),
    Format("devices.rating_tools", head=r"^(?=.*OriginalName).*VideoTime", ratings=True),
    Format("devices.rating_tools", name=r"^sub_?\d+_joystick.*\.txt", ratings=True),
    Format("devices.sample_rows", head=_ROW_OF_NUMBERS, asks=True),
)
TABLE = Format("table_recording")

_HEAD_BYTES = 16_384


def identify(path: Path) -> Format:
    """By name where that settles it, then by the first lines. Anything else is a table."""
    refuse_unread_format(path)
    if path.suffix.casefold() == ".zip" and not zipfile.is_zipfile(path):
        raise broken_zip(path)
    head = None
    for candidate in FORMATS:
        if candidate.name and not re.search(f"(?:{candidate.name})$", path.name, re.IGNORECASE):
            continue
        if candidate.head:
            head = _head(path) if head is None else head
            if not re.search(candidate.head, head, re.IGNORECASE | re.MULTILINE):
                continue
        if not candidate.asks or candidate.reader.accepts(path):
            return candidate
    return TABLE


def _head(path: Path) -> str:
    from processing.readers.table_source import read_blocks

    block = next(read_blocks(path, longest_line=limits.MAX_ROW_OF_SAMPLES_BYTES), b"")
    lines = block[:_HEAD_BYTES].decode(errors="ignore").splitlines()
    return "\n".join(lines[:20]).replace('"', "").strip()
