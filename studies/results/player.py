"""What results/_player.html needs: the media, the lanes under it, and paths on the V-A plane."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from processing.signals import Floats
from processing.study import Scale
from studies.catalog.models import Stimulus
from studies.charts.parts import Figure, numbers

PATH_POINTS = 1200
_FRAME_RATE_WITHOUT_VIDEO_HZ = 10


@dataclass(frozen=True)
class Player:
    stimulus: Stimulus
    media_url: str  # empty: this reader may not see the media
    duration_s: float
    figure: Figure  # from `lanes_figure`
    paths: list[dict[str, Any]] = field(default_factory=list)  # from `plane_path`
    detail_url: str = ""  # answers ?from=&to= with the figure in more detail
    thumbnails_url: str = ""

    @property
    def video_url(self) -> str:
        """A browser's video element plays a sound too."""
        plays = self.stimulus.form in (Stimulus.Form.VIDEO, Stimulus.Form.SOUND)
        return self.media_url if plays else ""

    @property
    def picture_url(self) -> str:
        return self.media_url if self.stimulus.form == Stimulus.Form.PICTURE else ""

    @property
    def spec(self) -> dict[str, Any]:
        return {
            "duration_s": self.duration_s,
            "frame_rate_hz": self.stimulus.frame_rate_hz or _FRAME_RATE_WITHOUT_VIDEO_HZ,
            "figure": self.figure,
            "paths": self.paths,
            "detail_url": self.detail_url,
        }


def plane_path(
    times_s: Floats,
    valence: tuple[Floats, Scale | None],
    arousal: tuple[Floats, Scale | None],
    shade: str,
    hollow: bool = False,
) -> dict[str, Any]:
    """`times_s` are evenly spaced. An unbounded rating is spread over its own range."""
    return {
        "start_s": float(times_s[0]),
        "step_s": float(times_s[1] - times_s[0]),
        "valence": numbers(_centred(*valence), 3),
        "arousal": numbers(_centred(*arousal), 3),
        "colour": shade,
        "hollow": hollow,
    }


def _centred(values: Floats, scale: Scale | None) -> Floats:
    scale = scale or Scale(np.fmin.reduce(values), np.fmax.reduce(values))
    return (2 * values - scale.low - scale.high) / (scale.high - scale.low or 1)
