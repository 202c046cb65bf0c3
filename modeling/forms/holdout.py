import re
from typing import Any

from django import forms

from loquela.errors import UserError
from studies.access import Access, Right
from studies.participants import sealing


class SealForm(forms.Form):
    share = forms.IntegerField(
        label="A random share, %", min_value=1, max_value=90, required=False, help_text="Of each group at each site."
    )
    site: Any = forms.ModelChoiceField(None, label="Or a whole site", required=False)
    codes = forms.CharField(label="Or these codes", required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, data: Any, access: Access) -> None:
        super().__init__(data)
        self.people = access.participants(Right.MANAGE)
        site: Any = self.fields["site"]
        site.queryset = access.sites(Right.MANAGE)

    def chosen(self) -> list[int]:
        share, site, codes = (self.cleaned_data[name] for name in ("share", "site", "codes"))
        if sum(map(bool, (share, site, codes))) != 1:
            raise UserError("Choose one way of setting people aside.")
        if share:
            return sealing.random_share(self.people, share / 100)
        typed = set(re.findall(r"[\w-]+", codes.upper()))
        values_by_name = dict(
            (self.people.filter(site=site) if site else self.people.filter(code__in=typed)).values_list("code", "pk")
        )
        if unknown := typed - values_by_name.keys():
            raise UserError(f"No participant has the code {min(unknown)}.")
        return list(values_by_name.values())
