from django import forms

from studies.uploads.models import Item


class ItemForm(forms.ModelForm):
    class Meta:
        model = Item
        fields = ["wanted", "participant", "visit", "stimulus"]
