"""Not a method: what those share that read windows of raw samples, which this paper calls
instances."""

PAPER = (
    "Zhang, El Ali, Wang, Hanjalic and Cesar (2021), CorrNet: Fine-Grained Emotion Recognition "
    "for Video Watching Using Wearable Physiological Sensors, Sensors 21(1):52"
)
