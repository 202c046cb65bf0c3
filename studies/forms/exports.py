from typing import Any

from django import forms

from accounts.audit import Actor
from studies.exports import fields
from studies.models import Audience, Study


class ExportFieldsForm(forms.Form):
    """A precision for each field and audience. A field that was not sent, such as a new covariate, stays as it is."""

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        self.study = study
        self.listed = {audience: fields.listed(study, audience) for audience in Audience}
        for audience, listed in self.listed.items():
            for field in listed:
                self.fields[_key(audience, field)] = forms.ChoiceField(
                    choices=list(field.choices.items()),
                    initial=field.precision,
                    required=False,
                    widget=forms.Select({"aria-label": f"{field.name} in {audience.label}"}),
                )

    def rows(self) -> list[dict[str, Any]]:
        suspects = fields.suspects(self.study)
        return [
            {
                "field": field,
                "warning": suspects.get(field.name, "") if field.covariate else "",
                "choices": [self[key] if (key := _key(each, field)) in self.fields else None for each in Audience],
            }
            for field in self.listed[Audience.TABLES]
        ]

    def save(self, by: Actor) -> None:
        for audience, listed in self.listed.items():
            chosen = [(field, self.cleaned_data[_key(audience, field)] or field.precision) for field in listed]
            fields.change(self.study, audience, chosen, by)


def _key(audience: str, field: fields.Field) -> str:
    return f"{audience}_{field.covariate.pk if field.covariate else field.name}"
