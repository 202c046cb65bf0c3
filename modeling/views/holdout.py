import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.refusal import Refusal
from modeling import runs
from modeling.models import Member
from modeling.views.runs import visible
from studies import access as rules
from studies import memo, sealing
from studies.access import Access, Right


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
            raise Refusal("Choose one way of setting people aside.")
        if share:
            return sealing.random_share(self.people, share / 100)
        typed = set(re.findall(r"[\w-]+", codes.upper()))
        found = dict(
            (self.people.filter(site=site) if site else self.people.filter(code__in=typed)).values_list("code", "pk")
        )
        if unknown := typed - found.keys():
            raise Refusal(f"No participant has the code {min(unknown)}.")
        return list(found.values())


def holdout(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE, everywhere=True)
    form = SealForm(request.POST or None, access)
    if form.is_valid():
        try:
            sealing.seal(access.study, form.chosen(), access.user)
            return redirect("holdout", study)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    sealed = memo.ids(sealing.sealed(access.study))
    seen = Member.objects.filter(participant__in=sealed, exclusion="").values("participant").distinct()
    context = {"access": access, "form": form, "sealed": len(sealed), "seen": seen.count()}
    return render(request, "modeling/holdout.html", context | {"opened": access.study.seals.exclude(opened=None)})


@require_POST
def open_holdout(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE, everywhere=True)
    run = access.get(visible(access, in_full=True).filter(headline__isnull=False), pk=pk)
    try:
        return redirect(runs.open_holdout(run, access.user))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(run)
