"""APA's italics and subscripts, so that a copied sentence needs no retouching."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString

register = template.Library()
_SYMBOL = re.compile(r"(?<![\w&#-])(dz|[FMgpqrt])(?=\(\d| (?:=|&lt;|&gt;) )")


@register.filter
def apa(text: str) -> SafeString:
    marked = _SYMBOL.sub(r"<i>\1</i>", escape(text)).replace("<i>dz</i>", "<i>d<sub>z</sub></i>")
    return SafeString(marked.replace("η²G", "η²<sub>G</sub>"))
