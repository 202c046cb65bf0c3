from typing import Any

from django import forms

from studies.access import Access, Right
from studies.formats.plain_table import Mapping
from studies.forms.records import consent_field
from studies.forms.study import site_field
from studies.importing.options import Options


class UploadForm(forms.Form):
    table = forms.FileField(help_text="CSV, TSV, xlsx or ods, with one row for each sample.")
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2021",
        choices=[("", "Work it out"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )
    consent = consent_field()

    def __init__(self, *args: Any, access: Access) -> None:
        super().__init__(*args)
        self.access = access
        self.fields["site"] = site_field(access, Right.CONTRIBUTE, "As the table says")
        self.order_fields(["table", "site"])

    def options(self) -> Options:
        everywhere = self.access.everywhere(Right.CONTRIBUTE)
        return Options(
            Mapping(date_order=self.cleaned_data["date_order"]),
            self.cleaned_data["consent"],
            sites=None if everywhere else [site.pk for site in self.access.sites(Right.CONTRIBUTE)],
        )
