import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import QueryDict

from processing.evaluation.targets import Target
from studies.access.edit_forms import RowForm
from studies.access.models import Study
from studies.catalog.models import CODE_LENGTH, Stimulus
from studies.collection.links import DEFAULT_DAYS, unused_codes
from studies.collection.models import RatingTask
from studies.pages.fields import RowsField

MOST_LINKS = 1000
MOST_VIDEOS = 500
LONGEST_VIDEO_H = 4
_SLIDER_FIELDS = ("dimension", "low_label", "high_label", "starts_in_middle")


def playable_videos(study: Study) -> QuerySet[Stimulus]:
    return study.stimuli.filter(duration_s__gt=0).exclude(playable=None)


class VideosField(RowsField):
    def label_from_instance(self, video: Any) -> str:
        return f"{video.code}: {video.title}" if video.title else str(video.code)


class TaskForm(RowForm):
    """Give it an instance that has the study."""

    use_required_attribute = False  # a browser cannot point at the slider's hidden fields

    videos = VideosField(
        Stimulus.objects.none(),
        help_text="Everyone sees all of them, in an order from a balanced Latin square.",
    )

    class Meta:
        model = RatingTask
        fields = [
            *("name", "videos", "control", *_SLIDER_FIELDS),
            *("gap_s", "rate_after", "colour_frame", "consent_text"),
        ]
        widgets = {"control": forms.RadioSelect, "consent_text": forms.Textarea({"rows": 9})}
        labels = {
            "control": "Participants rate with",
            "low_label": "Words at the bottom",
            "high_label": "Words at the top",
            "starts_in_middle": "Start in the middle, not at the bottom",
            "gap_s": "Black screen around each video (s)",
            "rate_after": "Also ask for an overall rating after each video",
            "colour_frame": "Echo the rating's colour on the video's frame",
        }
        help_texts = {
            "name": "Participants do not see it.",
            "dimension": "What the slider measures. Participants see this word.",
            "colour_frame": "Turn it off if you measure pupil size: it changes the screen's light.",
            "consent_text": "Put in the words that your ethics board approved, and name any "
            "wearable. Each person's record keeps the text that they agreed to.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        task, videos = self.instance, playable_videos(self.instance.study)
        if task.pk is None:
            self.initial["videos"] = list(videos)
            if earlier := task.study.rating_tasks.count():
                self.initial["name"] += f" {earlier + 1}"
        if task.begun:  # a change now would make people's ratings incomparable
            self.fields = {name: self.fields[name] for name in ("name", "consent_text")}
        else:
            self.fields["videos"].queryset = videos  # type: ignore[attr-defined]

    def clean_videos(self) -> QuerySet[Stimulus]:
        videos: QuerySet[Stimulus] = self.cleaned_data["videos"]
        if len(videos) > MOST_VIDEOS:
            raise ValidationError(f"A task can have up to {MOST_VIDEOS} videos.")
        if long := videos.filter(duration_s__gt=LONGEST_VIDEO_H * 3600).first():
            raise ValidationError(f"{long} is longer than {LONGEST_VIDEO_H} hours. Split it.")
        return videos

    def clean_dimension(self) -> str:
        dimension = " ".join(self.cleaned_data["dimension"].lower().split())
        if not Target.parse(dimension).is_continuous:
            raise ValidationError(f"Runs read “{dimension}” as classes. Choose another word.")
        return dimension

    def clean_consent_text(self) -> str:
        return "\n".join(self.cleaned_data["consent_text"].splitlines())


class LinksForm(forms.Form):
    how_many = forms.IntegerField(
        label="New participants",
        required=False,
        min_value=1,
        max_value=MOST_LINKS,
        initial=10,
    )
    codes = forms.CharField(
        label="Or these codes",
        required=False,
        max_length=MOST_LINKS * (CODE_LENGTH + 2),
        widget=forms.Textarea({"rows": 2}),
        help_text="One a line, or with commas between. New ones are registered. Never names.",
    )
    days = forms.IntegerField(
        label="Days until the links expire", min_value=1, max_value=365, initial=DEFAULT_DAYS
    )

    def __init__(self, data: QueryDict | None, study: Study) -> None:
        super().__init__(data)
        upcoming = ", ".join(unused_codes(study, 2))
        self.fields["how_many"].help_text = f"They get the next free codes: {upcoming}…"

    def clean_codes(self) -> list[str]:
        codes: dict[str, str] = {}
        for code in map(str.strip, re.split(r"[,;\t\r\n]", self.cleaned_data["codes"])):
            if len(code) > CODE_LENGTH:
                raise ValidationError(f"“{code[:20]}…” is longer than {CODE_LENGTH} characters.")
            if code:
                codes.setdefault(code.casefold(), code)
        if len(codes) > MOST_LINKS:
            raise ValidationError(f"Make up to {MOST_LINKS:,} links at a time.")
        return list(codes.values())

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["codes"] or self.cleaned_data["how_many"]):
            raise ValidationError("Give a number of new participants, or list their codes.")
