from django import template

from studies.jobs import heartbeats

register = template.Library()


@register.filter
def has_worker(queue: str) -> bool:
    return bool(heartbeats.serving(queue))
