"""The questions that a run can ask, and what a model may be told while it answers."""

from enum import StrEnum


class Protocol(StrEnum):
    UNSEEN_PEOPLE = "unseen-people"
    UNSEEN_PEOPLE_AND_CLIPS = "unseen-people-and-clips"
    PERSONAL = "personal"
    AS_PUBLISHED = "as-published"

    @property
    def label(self) -> str:
        return self.value.replace("-", " ").capitalize()

    @property
    def question(self) -> str:
        return _QUESTIONS[self]


STRICT = (Protocol.UNSEEN_PEOPLE, Protocol.UNSEEN_PEOPLE_AND_CLIPS, Protocol.PERSONAL)

_QUESTIONS = {
    Protocol.UNSEEN_PEOPLE: "Does it work on a new person?",
    Protocol.UNSEEN_PEOPLE_AND_CLIPS: "Does it work on a new person watching a new clip?",
    Protocol.PERSONAL: "Does it work on the same person at another time?",
    Protocol.AS_PUBLISHED: "What would the paper report?",
}


class Told(StrEnum):
    """What a model knows besides the signals. A clip's length gives the clip away too."""

    NOTHING = "nothing"
    CLIP = "clip"
    CONDITION = "condition"
    ONSET = "onset"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Told.NOTHING: "It was given only the signals.",
    Told.CLIP: "It was told which clip was playing.",
    Told.CONDITION: "It was told each trial's condition, or a class predicted for it.",
    Told.ONSET: "It was told when each clip began, or how long it lasted.",
}
