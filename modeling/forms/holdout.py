import re
import secrets
from typing import Any

from django import forms
from django.core import signing

from loquela.errors import UserError
from studies import consent
from studies.access import Access, Right
from studies.participants import sealing

_DRAWS = signing.Signer(salt="holdout draw")


class SealForm(forms.Form):
    share = forms.IntegerField(
        label="A random share, %",
        min_value=1,
        max_value=90,
        required=False,
        help_text="Of each group at each site. Only people who consent and have an outcome are drawn.",
    )
    site: Any = forms.ModelChoiceField(None, label="Or a whole site", empty_label="None", required=False)
    codes = forms.CharField(label="Or these codes", required=False, widget=forms.Textarea({"rows": 2}))
    # The seed, so that the people who are sealed are those who were counted. It is signed, so nobody can choose it.
    draw = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, access: Access) -> None:
        if data is not None and not data.get("draw"):
            data = data.copy()
            data["draw"] = _DRAWS.sign(str(secrets.randbits(64)))
        super().__init__(data)
        self.study, self.people = access.study, access.participants(Right.MANAGE)
        site: Any = self.fields["site"]
        site.queryset = access.sites(Right.MANAGE)

    def clean_draw(self) -> int:
        try:
            return int(_DRAWS.unsign(self.cleaned_data["draw"]))
        except signing.BadSignature:
            raise forms.ValidationError("Open this page again, and choose once more.") from None

    def chosen(self) -> list[int]:
        share, site, codes = (self.cleaned_data[name] for name in ("share", "site", "codes"))
        if sum(map(bool, (share, site, codes))) != 1:
            raise UserError("Choose one way of setting people aside.")
        if share:
            unsealed = consent.permitted(self.study).exclude(pk__in=sealing.sealed(self.study))
            return sealing.random_share(unsealed, share / 100, self.cleaned_data["draw"])
        typed = set(re.findall(r"[\w-]+", codes.upper()))
        named = self.people.filter(site=site) if site else self.people.filter(code__in=typed)
        by_code = dict(named.values_list("code", "pk"))
        if unknown := typed - by_code.keys():
            raise UserError(f"No participant has the code {min(unknown)}.")
        return list(by_code.values())
