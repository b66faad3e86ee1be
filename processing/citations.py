"""The works that a Methods section may cite."""

from collections.abc import Mapping

_REFERENCES = {
    "Benedek & Kaernbach": "Benedek and Kaernbach (2010), A continuous measure of phasic "
    "electrodermal activity, Journal of Neuroscience Methods 190:80–91",
    "Morey": "Morey (2008), Confidence intervals from normalized data: a correction to Cousineau "
    "(2005), Tutorials in Quantitative Methods for Psychology 4:61–64",
}


def references(paragraphs: Mapping[str, str]) -> list[str]:
    text = " ".join(paragraphs.values())
    return [reference for cited, reference in _REFERENCES.items() if cited in text]
