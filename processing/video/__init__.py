"""Stimulus videos, sounds and pictures: what they are and hold, playable copies, thumbnails.

Video time is zero at the first frame, whatever timestamp the file gives that frame.
"""

from processing.video.content import read_content
from processing.video.probing import Media, probe
from processing.video.stills import STRIP_FRAMES, STRIP_HEIGHT, poster, thumbnail_strip
from processing.video.subtitles import parse_subtitles
from processing.video.transcoding import transcode

__all__ = [
    "STRIP_FRAMES",
    "STRIP_HEIGHT",
    "Media",
    "parse_subtitles",
    "poster",
    "probe",
    "read_content",
    "thumbnail_strip",
    "transcode",
]
