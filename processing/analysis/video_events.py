"""Cuts, scenes, lines, flashes and loud sounds, as events to lock responses to."""

from collections import defaultdict

from processing.analysis.background import Background
from processing.analysis.settings import EventSettings
from processing.errors import InputError
from processing.screening.happenings import HappeningKind, find_happenings
from processing.signals import Event

_KINDS = {
    HappeningKind.CUT: "cuts",
    HappeningKind.LINE: "lines",
    HappeningKind.FLASH: "flashes",
    HappeningKind.LOUD_SOUND: "loud-sounds",
}
_ADVICE = {
    "scenes": " Name them on a video's page in the screening room.",
    "lines": " They come from a stimulus's subtitles.",
}


def video_events(settings: EventSettings, background: Background) -> dict[str, list[Event]]:
    """By stimulus. A scene is labelled by its name. A line is not, since results can be shared."""
    if not settings.events:
        return {}
    candidates = [
        (_KINDS.get(one.kind, ""), code, Event(one.time_s, one.kind.value), one.text)
        for code, content in background.contents.items()
        for one in find_happenings(content)
    ]
    candidates += [
        ("scenes", code, scene, scene.label)
        for code, scenes in background.scenes.items()
        for scene in scenes
    ]
    found, missing, words = defaultdict(list), set(settings.events), settings.words.casefold()
    for name, code, event, text in candidates:
        if name in settings.events and (not text or words in text.casefold()):
            found[code].append(event)
            missing.discard(name)
    if missing:
        name = min(missing)
        having = f" with “{settings.words}”" * bool(words and name in _ADVICE)
        raise InputError(
            f"The stimuli have no {name.replace('-', ' ')}{having}.{_ADVICE.get(name, '')}"
        )
    return {
        code: sorted(set(own), key=lambda e: (e.time_s, e.label)) for code, own in found.items()
    }
