"""The stretch of time that an address asks a chart to show."""

from typing import Any

from django import forms

from processing.signals import Span

_FARTHEST_S = 1e10
_AROUND_S = 15


class TimeField(forms.FloatField):
    def __init__(self, required: bool = False) -> None:
        super().__init__(required=required, min_value=-_FARTHEST_S, max_value=_FARTHEST_S)


class SpanForm(forms.Form):
    """`?from=&to=`, or `?at=`. What makes no sense shows the whole."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields |= {name: TimeField() for name in ("from", "to", "at")}
        self.full_clean()
        self.at_s: float | None = self.cleaned_data.get("at")

    def span(self, whole: Span) -> Span:
        if not self.touches(whole):
            return whole
        start_s, end_s = self._asked()
        return max(start_s, whole[0]), min(end_s, whole[1])

    def touches(self, span: Span) -> bool:
        start_s, end_s = self._asked()
        return max(start_s, span[0]) < min(end_s, span[1])

    def _asked(self) -> Span:
        start_s, end_s = self.cleaned_data.get("from"), self.cleaned_data.get("to")
        if start_s is not None and end_s is not None:
            return start_s, end_s
        if self.at_s is not None:
            return self.at_s - _AROUND_S, self.at_s + _AROUND_S
        return -_FARTHEST_S, _FARTHEST_S
