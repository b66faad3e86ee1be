"""What a sheet of participants says about their consent. Only a clear yes counts as one."""

import re
from contextlib import suppress
from pathlib import Path

from processing.errors import InputError
from processing.names import words
from processing.readers.table import TableFile, TextTable

_CONSENT = re.compile(
    r"consent|einwillig|einverst|zustimm|toestemming|samtyk|consenso|\bicf\b"
    r"|agree\w* to (take part|participate)"
)
_WITHDRAWAL = re.compile(r"withdr[ae]w|revoked|opt(ed)? ?out|widerruf")
_NEGATION = re.compile(
    r"\b(no|not|non|never|without|nein|nicht|keine?|ohne|pending|missing|awaiting|awaited"
    r"|declined|refused|denied|but|except|unless|if|later)\b"
)
_PAPERWORK = re.compile(r"\b(version|by|notes?|comments?|remarks?|language|id|number|file)\b")
_OTHER_USE = re.compile(r"contact|future|shar(e|ing)|photo|video|audio|publi|reuse|newsletter")
_YES = re.compile(
    r"((informed |written |verbal )?consent )?(yes|y|true|1|given|granted|obtained|received|signed"
    r"|consented|agreed|ja|j|oui|s[ií]|sim|wahr|vrai|erteilt)|(yes|i (agree|consent))\b.*"
)
_NO = re.compile(r"|no|n|false|0|nein|non|falsch|faux|n a|na|none")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}([ T][\d:.]+)?")
_TICKS = {"✓", "✔", "☑", "✅"}


def records_consent(path: Path) -> bool:
    """If so, someone whom the sheet leaves out, or whose row cannot be read, has not given it."""
    with suppress(InputError):
        return any(_CONSENT.search(_spoken(line)) for line in TableFile(path).first_lines[:20])
    return False


def consents(table: TextTable) -> list[bool | None]:
    """For each row. None where the sheet has no column for consent and the row no word of it."""
    spoken = {name: _spoken(name) for name in table.names}
    withdrawals = [name for name, said in spoken.items() if _denies(said)]
    asked = [
        name
        for name, said in spoken.items()
        if _CONSENT.search(said) and not _PAPERWORK.search(said) and name not in withdrawals
    ]
    # Consent to further uses is not consent to take part, unless the sheet records no other.
    asked = [name for name in asked if not _OTHER_USE.search(spoken[name])] or asked
    answers: list[bool | None] = []
    for row in table.frame.fill_null("").iter_rows(named=True):
        if any(not _NO.fullmatch(_spoken(row[name])) for name in withdrawals) or any(
            _denies(_spoken(cell)) for cell in row.values()
        ):
            answers.append(False)
        else:
            answers.append(all(_is_yes(row[name]) for name in asked) if asked else None)
    return answers


def _spoken(text: str) -> str:
    return " ".join(words(re.sub(r"^(\d)[.,]0+$", r"\1", text)))


def _denies(said: str) -> bool:
    """True of “withdrew” and “consent: no”, as a cell or as a column's name."""
    said = re.sub(r"\b(yes no|no yes|ja nein|(1 )?yes [02] no|0 no 1 yes)\b", "", said)
    if _WITHDRAWAL.search(said):
        # A form's own wording may mention the right to withdraw.
        return not re.search(r"\b(not|no|may|can|to) withdr", said)
    refused = _CONSENT.search(said) and _NEGATION.search(said)
    return bool(refused) and not _OTHER_USE.search(said)


def _is_yes(cell: str) -> bool:
    """The date on which a form was signed is a yes too."""
    if cell.strip("\ufe0f") in _TICKS or _DATE.fullmatch(cell):
        return True
    said = _spoken(cell)
    return bool(_YES.fullmatch(said)) and not _NEGATION.search(said) and not re.search("[?-]", cell)
