from django import template

register = template.Library()


@register.filter
def polyline(values: list[float]) -> str:
    """A live curve as SVG points in a 100 by 30 box."""
    low, spread = min(values), max(values) - min(values) or 1
    step = 100 / max(len(values) - 1, 1)
    return " ".join(
        f"{index * step:.1f},{29 - 28 * (value - low) / spread:.1f}"
        for index, value in enumerate(values)
    )
