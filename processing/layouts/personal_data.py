"""Which columns of a sheet could identify a person, by their names or by what they hold."""

import re

from processing.names import fold, words
from processing.readers.table import TextTable

_NAMES = (
    r"(full|first|last|sur|fore|nick|given|family|maiden|middle|real|user|vor|nach|familien|ruf"
    r"|geburts)?names?|(voor|achter)?naam|(för|efter)?namn|(for|efter|etter)?navn|(pr[eé])?nom"
    r"|nombres?|apellidos?|(cog|sobre)?nome|nazwisko|imi[eę]|initials|initialen|signature"
)
_CONTACT = (
    r"e?mail\w*|courriel|correo|(tele|cell|mobile)?phone(number|no)?|tel|t[eé]l[eé](fo|pho)\w+"
    r"|mobile?|handy\w*|whatsapp|\w*add?ress?e?|anschrift|direcci[oó]n|street|stra(ss|ß)e"
    r"|post(al)? ?code|zip(code)?|plz|postleitzahl|latitude|longitude|ip|contact( details)?$"
)
_BIRTH = (
    r"dob|d o b|birth ?(date|day)|date ?of ?birth|born$|geb(urts|oorte)? ?(datum|tag)"
    r"|date de naissance|fecha de nacimiento|data d[ei] nasc\w+"
)
_NUMBERS = (
    r"iban|ssn|bsn|social security|passport|bank|matrikel\w*|mrn|prolific ?p?id"
    r"|(student|staff|employee|patient|nhs|insurance|worker|mturk|sona) ?(id|number|no|nr)"
)
_PERSONAL = re.compile(rf"\b({_NAMES}|{_CONTACT}|{_BIRTH}|{_NUMBERS})\b")
_NOT_A_PERSON = re.compile(
    r"\b(group|condition|study|experiment|exp|task|file|device|drug|medication|site|lab|session"
    r"|stimulus|video|film|list|order|use|usage|hours|time)\b"
)
_PERSONAL_CELL = (
    r"[\w.+-]+@[\w-]+\.\w|^\+\d[\d ()/-]{7,}$|^\(?0\d{2,4}\)?[ /-]?\d{3,4} ?\d{3,5}$"
    r"|^\(?\d{3}\)?[ -]\d{3}-\d{4}$|^\d{1,3}(\.\d{1,3}){3}$"
)


def identifies_people(table: TextTable, column: str) -> bool:
    spoken = " ".join(words(column))
    run_together = re.sub(r"^(participant|subject|contact|home)s?", "", fold(column))
    named = _PERSONAL.search(spoken) or _PERSONAL.fullmatch(run_together)
    if named and not _NOT_A_PERSON.search(spoken):
        return True
    return bool(table.frame[column].str.contains(_PERSONAL_CELL).any())
