"""What a file's name alone says: that it is litter, media, no recording, or unsafe to write."""

from pathlib import Path, PureWindowsPath

_VIDEOS = ".mp4 .m4v .mov .webm .mkv .avi .wmv .mpg .mpeg .mts .m2ts .flv .ogv .mxf"
_PICTURES = ".jpg .jpeg .png .gif .webp .bmp .tif .tiff"
_SOUNDS = ".mp3 .wav .m4a .flac .ogg .oga .opus .aac .aif .aiff .wma"
_SUBTITLES = ".srt .vtt"
STIMULUS_ENDINGS = f"{_VIDEOS} {_SOUNDS} {_PICTURES}".split()
_NOT_RECORDINGS = {
    "a video, not a recording. Add it to a stimulus": _VIDEOS,
    "a picture, not a recording. Add it to a stimulus": _PICTURES,
    "sound, not a recording of the body. Add it to a stimulus": _SOUNDS,
    "subtitles, not a recording. Add them to a stimulus": _SUBTITLES,
    "a document, not a recording": ".pdf .doc .docx .pptx .md .html .rtf .py .m .r .ipynb",
    "a description of data, with no samples. Choose the file that it describes": ".json .xml",
    "one part of a BrainVision recording. Choose the header (.vhdr) beside it": ".eeg .vmrk",
    "one part of an EEGLAB data set. Choose the .set file beside it": ".fdt",
}
_WHAT_IT_IS = {s: what for what, suffixes in _NOT_RECORDINGS.items() for s in suffixes.split()}
_DOCUMENTS = ("readme", "license", "licence")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


def is_media(path: Path) -> bool:
    return path.suffix.casefold() in STIMULUS_ENDINGS or is_subtitles(path)


def is_subtitles(path: Path) -> bool:
    return path.suffix.casefold() in _SUBTITLES.split()


def is_litter(name: str) -> bool:
    """Left behind by an operating system or an editor."""
    return name.startswith((".", "~$")) or name.casefold() in _LITTER


def leads_away(name: str) -> bool:
    """Whether a name with folders could reach outside the folder that it is written in."""
    # Read as on Windows, where both slashes separate and a drive letter leads away.
    place = PureWindowsPath(name)
    astray = (not part.strip(". ") or PureWindowsPath(part).drive for part in place.parts)
    return bool(place.anchor) or any(astray)


def refusal(path: Path) -> str | None:
    """Why a file, by its name alone, is not one to read a recording from."""
    name = path.name.casefold()
    if is_litter(name):
        return f"{path.name} is a system file, not a recording."
    if name.startswith(_DOCUMENTS) or name == "info.txt":
        return f"{path.name} is a document, not a recording."
    what = _WHAT_IT_IS.get(path.suffix.casefold())
    return what and f"{path.name} is {what}."
