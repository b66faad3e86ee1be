from django.template.defaultfilters import pluralize


def counted(count: int, thing: str, endings: str = "s") -> str:
    return f"{count:,} {thing}{pluralize(count, endings)}"
