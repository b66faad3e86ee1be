"""A poster, and a strip of thumbnails."""

from pathlib import Path

from av.video.reformatter import VideoReformatter
from PIL import Image

from processing.video.opening import frames_of, opened, picture_stream, read_picture
from processing.video.probing import probe

STRIP_FRAMES = 20
STRIP_HEIGHT = 90


def poster(path: Path, target: Path, longest_side: int = 1920) -> None:
    """A JPEG of the picture, or of the frame a tenth of the way in, past any fade from black."""
    [image] = _pictures_at(path, [0.1], longest_side)
    image.save(target, "JPEG", quality=88)


def thumbnail_strip(path: Path, target: Path) -> None:
    """One JPEG of `STRIP_FRAMES` equal tiles in a row, each from the middle of its span of time."""
    middles = [(number + 0.5) / STRIP_FRAMES for number in range(STRIP_FRAMES)]
    tiles = _pictures_at(path, middles, 4 * STRIP_HEIGHT)
    shape = min(tiles[0].width / tiles[0].height, 4)
    width = max(round(STRIP_HEIGHT * shape), 1)
    strip = Image.new("RGB", (width * STRIP_FRAMES, STRIP_HEIGHT))
    for number, tile in enumerate(tiles):
        strip.paste(tile.resize((width, STRIP_HEIGHT)), (number * width, 0))
    strip.save(target, "JPEG", quality=80)


def _pictures_at(path: Path, fractions: list[float], longest_side: int) -> list[Image.Image]:
    if (picture := read_picture(path)) is not None:
        picture[0].thumbnail((longest_side, longest_side))
        return [picture[0]] * len(fractions)
    media = probe(path)
    scale = min(longest_side / max(media.width, media.height), 1)
    size = max(round(media.width * scale), 1), max(round(media.height * scale), 1)
    pictures, converter = [], VideoReformatter()  # setting one up costs more than using it
    with opened(path) as source:
        video = picture_stream(source)
        frames = frames_of(source)
        frame = next(frames)
        for fraction in fractions:
            wanted_s = media.start_s + fraction * (media.duration_s or 0)
            if wanted_s - (frame.time or 0) > 5:  # nearer than that, decoding on is quicker
                source.seek(int(wanted_s / video.time_base), stream=video)
                frames = frames_of(source)
            while (frame.time or 0) < wanted_s and (following := next(frames, None)):
                frame = following
            image = converter.reformat(frame, format="rgb24").to_image()
            if frame.interlaced_frame:  # one field, as the two were taken at different times
                image = image.resize((image.width, -(-image.height // 2)), Image.Resampling.NEAREST)
            pictures.append(image.rotate(frame.rotation, expand=True).resize(size))
    return pictures
