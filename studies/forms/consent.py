import re
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from studies.access import Access, Right
from studies.consent import consent_table
from studies.formats.values import fold
from studies.models import ConsentEvent, ConsentForm, Participant, Purpose, Study

LARGEST_TABLE = 20_000_000


def _day() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class VersionForm(forms.ModelForm):
    purposes = forms.MultipleChoiceField(
        label="It asks for consent to", choices=Purpose.choices, widget=forms.CheckboxSelectMultiple
    )
    duo_codes = forms.CharField(
        label="Data Use Ontology codes", required=False, help_text="Optional. Such as DUO:0000006, DUO:0000021."
    )

    class Meta:
        model = ConsentForm
        fields = ["name", "purposes", "wording", "legal_basis", "valid_months", "valid_until", "duo_codes"]
        labels = {"valid_months": "Consent lasts for (months)", "valid_until": "Consent ends for everyone on"}
        help_texts = {
            "name": "Using an earlier form's name makes its next version.",
            "wording": "What people read and agree to. It cannot be changed afterwards.",
            "valid_months": "Leave both empty if it does not expire.",
        }
        widgets = {"wording": forms.Textarea({"rows": 8}), "valid_until": _day()}

    def __init__(self, data: Any, study: Study, earlier: ConsentForm | None) -> None:
        initial = {name: getattr(earlier, name) for name in self.Meta.fields} if earlier else {}
        initial["duo_codes"] = ", ".join(initial.get("duo_codes", ()))
        super().__init__(data, instance=ConsentForm(study=study), initial=initial)

    def clean_valid_months(self) -> int | None:
        months = self.cleaned_data["valid_months"]
        if months is not None and not 1 <= months <= 1200:
            raise forms.ValidationError("Give from 1 to 1,200 months, or leave it empty.")
        return months

    def clean_duo_codes(self) -> list[str]:
        codes = re.findall(r"[^\s,;]+", self.cleaned_data["duo_codes"].upper().replace("_", ":"))
        if not all(re.fullmatch(r"DUO:[0-9]{7}", code) for code in codes):
            raise forms.ValidationError("Write each code as DUO: and seven digits.")
        return list(dict.fromkeys(codes))

    @transaction.atomic
    def add(self, by: Actor) -> ConsentForm:
        form = self.instance
        others = Study.objects.select_for_update().get(pk=form.study_id).consent_forms
        form.name = next((other.name for other in others.all() if fold(other.name) == fold(form.name)), form.name)
        form.version = (others.filter(name=form.name).aggregate(last=Max("version"))["last"] or 0) + 1
        form.save()
        audit.record(by, "consent-form.add", form.study_id, form, version=form.version)
        return form


class EventForm(forms.Form):
    action = forms.ChoiceField(label="Consent was", choices=ConsentEvent.Action.choices)
    purposes = forms.MultipleChoiceField(label="For", choices=Purpose.choices, widget=forms.CheckboxSelectMultiple)
    date = forms.DateField(label="On", required=False, initial=timezone.localdate, widget=_day())
    form = forms.ModelChoiceField(ConsentForm.objects.none(), required=False, empty_label="None on file")
    expires = forms.DateField(required=False, widget=_day(), help_text="Only if sooner than the form says.")
    by_proxy = forms.BooleanField(label="A guardian or legal representative decided", required=False)

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        choice: Any = self.fields["form"]
        choice.queryset = study.consent_forms.all()


class TableForm(forms.Form):
    table = forms.FileField(help_text="CSV, TSV, xlsx or ods. It is read once and not kept.")
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2021",
        choices=[("", "Work it out"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )

    def clean_table(self) -> Any:
        if self.cleaned_data["table"].size > LARGEST_TABLE:
            raise forms.ValidationError(f"A consent table can have {LARGEST_TABLE // 10**6} MB at most.")
        return self.cleaned_data["table"]

    def record(self, access: Access) -> consent_table.Report:
        table, order = self.cleaned_data["table"], self.cleaned_data["date_order"]
        people = access.participants(Right.MANAGE)
        return consent_table.record(access.study, people, table.name, table, order, access.user)


class ErasureForm(forms.Form):
    code = forms.CharField(label="Type the participant's code to confirm")

    def __init__(self, data: Any, participant: Participant) -> None:
        super().__init__(data)
        self.participant = participant

    def clean_code(self) -> None:
        if self.cleaned_data["code"].upper() != self.participant.code:
            raise forms.ValidationError(f"That is not {self.participant.code}.")
