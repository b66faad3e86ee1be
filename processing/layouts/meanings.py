"""A first guess at what a log's columns mean, for the researcher to confirm."""

import re

import numpy as np

from processing.layouts.answers import Content, Meaning, dimension_name
from processing.layouts.jspsych import JSPSYCH_END, JSPSYCH_START
from processing.layouts.logs import program_of
from processing.readers.file_names import STIMULUS_ENDINGS
from processing.readers.ratings_scales import DIMENSIONS
from processing.readers.table import TextTable
from processing.readers.table_names import PARTICIPANT, STIMULUS, VISIT
from processing.readers.table_timing import find_time_column
from processing.readers.times import is_time_name, unix_unit

MEDIA_FILE = re.compile(
    rf"(?i)(?:.*[/\\])?([^/\\<>]+)({'|'.join(map(re.escape, STIMULUS_ENDINGS))})"
)
_SPELLINGS = {
    Meaning.PARTICIPANT: (*PARTICIPANT, "subject nr", "subject number", "prolific pid"),
    Meaning.VISIT: VISIT,
    Meaning.STIMULUS: (*STIMULUS, "video id", "clip id", "movie", "image", "picture"),
}
_START_AND_END = {"started": "stopped", "start": "end", "onset": "offset", " 1": " 2"}
_RESPONSE = re.compile(r"(?i).*\.(keys|response|rating|resp|value)|response[._].*")
_OF_A_RESPONSE = re.compile(r"(?i).*(time|\brt\b|started|stopped|duration|count_|\.this).*")


def known_dimension(text: str) -> str | None:
    """Valence for `valencekey.keys`, and for “How pleasant was it?”."""
    spoken = re.sub("pleasant|pleasure", "valence", re.sub(r"\blike", "liking", text.casefold()))
    found = [dimension for dimension in DIMENSIONS if dimension in spoken]
    return found[0] if len(found) == 1 else None


def dimensions_of(labels: list[str]) -> dict[str, str]:
    """A dimension for each column or question. No two get the same."""
    short = [known_dimension(label) for label in labels]
    return {
        label: name if name and short.count(name) == 1 else dimension_name(label)
        for label, name in zip(labels, short, strict=True)
    }


def guess_meanings(table: TextTable, content: Content) -> dict[str, Meaning]:
    found = {table.find(*spellings): meaning for meaning, spellings in _SPELLINGS.items()}
    numeric = [name for name in table.shape.numeric if name not in found]
    if content is Content.RECORDING:
        found |= {name: Meaning.TIME if is_time_name(name) else Meaning.SIGNAL for name in numeric}
    else:
        found |= dict.fromkeys(_ratings(table, numeric), Meaning.RATING)
    if content is Content.RATINGS:
        found[find_time_column(table)] = Meaning.TIME
    if content is Content.TRIALS:
        if not table.find(*_SPELLINGS[Meaning.STIMULUS]):
            found[next(filter(lambda n: names_media(table, n), table.names), None)] = (
                Meaning.STIMULUS
            )
        found[table.find("condition", "category")] = Meaning.CONDITION
        found |= _times(table, numeric)
    return {name: meaning for name, meaning in found.items() if name}


def names_media(table: TextTable, column: str) -> bool:
    return any(map(MEDIA_FILE.fullmatch, table.frame[column].drop_nulls().unique().head(500)))


def _ratings(table: TextTable, numeric: list[str]) -> list[str]:
    named = [n for n in numeric if known_dimension(n) and not _OF_A_RESPONSE.fullmatch(n)]
    if program_of(table.names) == "jsPsych":
        return [n for n in numeric if n.partition(".")[0].casefold() == "response"]
    # A program also copies its list of conditions, where `valence` is what a stimulus should evoke.
    return list(filter(_RESPONSE.fullmatch, named)) if program_of(table.names) else named


def _times(table: TextTable, numeric: list[str]) -> dict[str | None, Meaning]:
    if JSPSYCH_START in numeric:
        return {JSPSYCH_START: Meaning.ONSET, table.find(JSPSYCH_END): Meaning.END}
    by_spelling = {name.casefold(): name for name in numeric}
    pairs = [
        (name, by_spelling[other])
        for spelling, name in by_spelling.items()
        for start, end in _START_AND_END.items()
        if (other := spelling.replace(start, end)) != spelling and other in by_spelling
    ]

    def merit(pair: tuple[str, str]) -> float:
        """Unix times need no zone. Otherwise the stimulus is what fills most of the time."""
        starts, ends = (table.numbers_and_faults(name)[0] for name in pair)
        return np.inf if unix_unit(float(np.nanmax(starts))) else float(np.nansum(ends - starts))

    if pairs:
        return dict(zip(max(pairs, key=merit), (Meaning.ONSET, Meaning.END), strict=True))
    return {table.find("onset", "start"): Meaning.ONSET}
