from typing import Any

from django import forms

from studies.catalog.forms import CodedForm
from studies.catalog.models import Stimulus


class StimulusForm(CodedForm):
    media_file = forms.FileField(
        label="Video, sound or picture",
        required=False,
        widget=forms.FileInput({"accept": "video/*,audio/*,image/*,.mkv,.avi,.wmv"}),
        help_text="What browsers cannot play is converted. A task needs no file.",
    )
    remove_media = forms.BooleanField(required=False)
    subtitles = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": ".srt,.vtt"}),
        help_text="An SRT or WebVTT file. Without one, the video’s own track is used.",
    )
    remove_subtitles = forms.BooleanField(required=False)

    field_order = ["code", "title", "media_file", "remove_media", "subtitles", "remove_subtitles"]

    class Meta:
        model = Stimulus
        fields = ["code", "title", "intended_emotion", "intended_valence", "intended_arousal"]
        widgets = {"title": forms.TextInput}
        help_texts = {
            "code": "Short, and as your trial lists spell it, such as scary-1.",
            "intended_valence": "From 1 (unpleasant) to 9 (pleasant).",
            "intended_arousal": "From 1 (calm) to 9 (excited).",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.original_id:
            self.fields["remove_media"].label = f"Remove {self.instance.original}"
        else:
            del self.fields["remove_media"]
        if given := getattr(self.instance, "subtitles", None):
            self.fields["remove_subtitles"].label = f"Remove the subtitles from {given}"
        else:
            del self.fields["remove_subtitles"]
