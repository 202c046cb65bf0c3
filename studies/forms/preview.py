"""What an uploader decides in a preview, beside the mapping: which changes apply, and the import's own questions."""

from dataclasses import replace
from typing import Any

from django import forms

from studies.access import Access, Right
from studies.forms.study import site_field
from studies.importing.options import Options
from studies.models import Import, Site


class DecisionForm(forms.Form):
    def __init__(self, data: Any, access: Access, batch: Import) -> None:
        self.batch, self.before = batch, Options.load(batch.options)
        initial = {"site": batch.site_id, "groups_from": self.before.groups_from, "partial": self.before.partial}
        super().__init__(data, initial=initial)
        asks = batch.report.get("asks", [])
        if "site" in asks or (batch.site and access.sites(Right.CONTRIBUTE).count() > 1):
            self.fields["site"] = site_field(access, Right.CONTRIBUTE, "None chosen")
            self.fields["site"].label, self.fields["site"].required = "The site of rows and files that name none", False
        if "groups_from" in asks:
            self.fields["groups_from"] = forms.ChoiceField(
                label="Where the groups disagree, which count?",
                choices=[("files", "Those of the samples' files or folders"), ("table", "Those of the table")],
                widget=forms.RadioSelect,
                required=False,
            )
        if "partial" in asks:
            self.fields["partial"] = forms.BooleanField(label="Import the rest all the same", required=False)
        for field in self.fields.values():
            field.widget.attrs["form"] = "mapping"  # they stand beside the problems, above the form

    @property
    def corrections(self) -> set[str]:
        """What calls for another preview."""
        return {name for name in self.changed_data if name in self.data or name == "partial"}

    @property
    def chosen_site(self) -> Site | None:
        if "site" not in self.corrections or (self.before.sites is not None and not self.cleaned_data["site"]):
            return self.batch.site
        return self.cleaned_data["site"]

    def over(self, mapped: Options) -> Options:
        """The options before the preview, with the mapping form's answers and these."""
        keys = self.batch.report.get("change_keys", [])
        if self.data.get("confirm") != "all":
            ticked = set(self.data.getlist("change"))  # type: ignore[attr-defined]
            keys = [key for key in keys if key in ticked]
        answers = {name: self.cleaned_data[name] for name in self.corrections - {"site"}}
        of_mapping = ("mapping", "consent", "sites", "may_add_names", "remembered")
        return replace(self.before, accepted=keys, **answers, **{name: getattr(mapped, name) for name in of_mapping})
