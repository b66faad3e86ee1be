"""An SRT or WebVTT file, in any of the encodings that tables may have."""

from typing import IO

from processing.errors import InputError
from processing.readers.text import decode
from processing.stimulus_content import SpokenLine

MAX_SUBTITLE_BYTES = 5 * 2**20


def read_subtitles(file: IO[bytes], name: str) -> list[SpokenLine]:
    from processing import video

    if len(data := file.read(MAX_SUBTITLE_BYTES + 1)) > MAX_SUBTITLE_BYTES:
        raise InputError(f"{name} is over {MAX_SUBTITLE_BYTES >> 20} MB, too large for subtitles.")
    return video.parse_subtitles(decode(data, name), name)
