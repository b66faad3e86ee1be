from django import forms

from studies.access.edit_forms import SharedForm, shown_input
from studies.uploads.batch_jobs import BUSY
from studies.uploads.models import Item


class ItemForm(SharedForm, forms.ModelForm):
    class Meta:
        model = Item
        fields = ["wanted", "participant", "visit", "stimulus"]

    @classmethod
    def shown_of(cls, item: Item) -> str:
        """Its `shown`, without the cost of a form for each of a thousand rows."""
        return shown_input({name: [getattr(item, name)] for name in cls.base_fields})

    def clean(self) -> None:
        # A job that is adding the batch would take a newly ticked file for added, and erase it.
        if self.instance.file_set.batch.busy:
            raise forms.ValidationError(BUSY)

    def answer(self) -> None:
        """What was asked about the file, or about those that it clashed with, may be settled now.

        Adding the batch asks again if it is not.
        """
        self.instance.question = ""
        self.instance.save(update_fields=[*self.fields, "question"])
        if "wanted" in self.changed_data:
            like = self.instance.file_set.items.filter(participant=self.instance.participant)
            like.update(question="")
