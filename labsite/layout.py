"""What every template has: the form renderer, navigation links and number formats."""

from functools import cache, lru_cache
from typing import Any

from django import template
from django.forms.renderers import Jinja2, TemplatesSetting
from django.templatetags.static import StaticNode
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


class FormRenderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"
    _widgets = Jinja2()

    def get_template(self, template_name: str) -> Any:
        """Django also ships its widgets for Jinja, which draws a long list of choices sooner."""
        if template_name.startswith("django/forms/widgets/"):
            return self._widgets.get_template(template_name)
        return super().get_template(template_name)


# Every page has some fifty of these addresses, and working them out was a third of a light one.
@register.simple_tag
@cache
def static(path: str) -> str:
    return StaticNode.handle_simple(path)


@register.simple_tag
@cache
def icon(name: str) -> str:
    sprite = static("icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag(takes_context=True)
def nav_link(context: Any, route: str, label: str, symbol: str) -> str:
    """A sidebar link, current for every page whose address lies under its own."""
    url, path = _study_url(route, context["study"].slug), context["request"].path
    current = path == url or (path.startswith(url) and route != "results:home")
    return _link(url, current, symbol, label)


@lru_cache(1024)
def _study_url(route: str, slug: str) -> str:
    return reverse(route, args=[slug])


@lru_cache(1024)
def _link(url: str, current: bool, symbol: str, label: str) -> str:
    state = "page" if current else "false"
    return format_html('<a href="{}" aria-current="{}">{}{}</a>', url, state, icon(symbol), label)


@register.filter
def clock(seconds: float | None) -> str:
    """A position or length: 2:05, or 1:02:05."""
    if seconds is None:
        return "–"
    minutes, rest = divmod(round(abs(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    sign = "−" if round(seconds) < 0 else ""
    return f"{sign}{hours}:{minutes:02}:{rest:02}" if hours else f"{sign}{minutes}:{rest:02}"


@register.filter
def percent(fraction: float | None, decimals: int = 0) -> str:
    return "–" if fraction is None else f"{fraction:.{decimals}%}"


@register.filter
def roughly(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    minutes = round(seconds / 60)
    if minutes < 90:
        return f"about {minutes} minute{'s' * (minutes != 1)}"
    return f"about {round(minutes / 60)} hours"
