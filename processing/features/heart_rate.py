"""A heart rate that a device reports. It is already smoothed, so it gives no variability."""

from processing.features.definitions import Family
from processing.features.hrv import RATE

FAMILY = Family("processing.cleaning.reported_heart:clean_heart_rate", (RATE,))
