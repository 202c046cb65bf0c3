from typing import Any

from django import forms

from studies.corrections import merging
from studies.corrections.doubts import choice
from studies.formats import values
from studies.formats.records import Unreadable
from studies.models import Study


class MergeNamesForm(forms.Form):
    def __init__(self, data: Any, study: Study, kind: str, initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        self.kind, held = kind, merging.spellings(study, kind)
        offered = dict.fromkeys([*held, "female", "male"]) if kind == "gender" else held
        self._names = {choice(kind, name): name for name in offered}
        choices = [("", "Choose…"), *self._names.items()]
        old_choices = [each for each in choices if not each[0] or each[1] in held]
        self.fields["old"] = forms.ChoiceField(label=f"The {kind} that goes", choices=old_choices)
        self.fields["new"] = forms.ChoiceField(label=f"The {kind} that stays", choices=choices)
        if kind in ("visit", "gender"):  # these have no form of their own on which to rename them
            self.fields["new"].required = False
            self.fields["typed"] = forms.CharField(label="Or a new name for it", max_length=60, required=False)

    def clean(self) -> None:
        given = self.cleaned_data
        self.old, self.new = self._names.get(given.get("old", ""), ""), self._names.get(given.get("new", ""), "")
        if typed := " ".join(given.get("typed", "").split()):
            try:
                typed = values.gender(typed) if self.kind == "gender" else typed
            except Unreadable:
                raise forms.ValidationError("Write the gender as a word, not as a code.") from None
            alike = (name for name in self._names.values() if values.fold(name) == values.fold(typed))
            self.new = next((name for name in alike if name != self.old), typed)
        if not self.errors and self.new in ("", self.old):
            raise forms.ValidationError(f"Choose another {self.kind} to merge it into.")
