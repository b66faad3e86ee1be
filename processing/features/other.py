"""A signal of no known kind has the statistics that every signal has."""

from processing.features.definitions import Family

FAMILY = Family("processing.cleaning.plain:clean", (), sets={"standard": ("mean", "sd", "range")})
