"""The EEG rhythms, in Hz. Alpha comes first because it is a channel's main curve."""

BANDS_HZ = {
    "alpha": (8, 13),
    "beta": (13, 30),
    "gamma": (30, 45),
    "delta": (1, 4),
    "theta": (4, 8),
}
