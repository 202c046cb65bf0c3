from typing import Any

from django import forms
from django.db import transaction

from studies.corrections import merging
from studies.corrections.names import Names
from studies.formats.values import fold
from studies.models import Covariate, Visit


class VisitForm(forms.ModelForm):
    class Meta:
        model = Visit
        fields = ["label", "date", "group"]
        labels = {"label": "Visit", "group": "Group at this visit"}
        widgets = {"date": forms.DateInput({"type": "date"}, format="%Y-%m-%d")}
        help_texts = {
            "label": "The same name for everyone, such as Baseline or 12 months.",
            "group": "The group at the first visit is the participant's group everywhere.",
        }

    def __init__(self, data: Any, instance: Visit) -> None:
        person = instance.participant
        initial = {"group": instance.group or person.group} if instance.assessed else {}
        super().__init__(data, instance=instance, initial=initial)
        fields: dict[str, Any] = self.fields
        fields["label"].required = True
        fields["group"].queryset, fields["group"].empty_label = person.study.groups.all(), "Not assessed"
        self.covariates = list(person.study.covariates.filter(level=Covariate.Level.VISIT))
        for each in self.covariates:
            field_class = forms.FloatField if each.numeric else forms.CharField
            fields[f"covariate_{each.pk}"] = field_class(
                label=each.name, required=False, initial=instance.covariates.get(each.name)
            )

    def clean_label(self) -> str:
        label = " ".join(self.cleaned_data["label"].split())
        if label != self.instance.label:
            label = Names(self.instance.participant.study).spelled("visit", label)
        others = self.instance.participant.visits.exclude(pk=self.instance.pk)
        if any(fold(other.label) == fold(label) for other in others):
            raise forms.ValidationError("This participant already has a visit of that name.")
        return label

    @transaction.atomic
    def save(self, commit: bool = True) -> Visit:
        visit = self.instance
        visit.assessed = visit.group is not None
        if visit.group == visit.participant.group:
            visit.group = None
        typed = visit.covariates | {each.name: self.cleaned_data[f"covariate_{each.pk}"] for each in self.covariates}
        visit.covariates = {name: value for name, value in typed.items() if value not in (None, "")}
        super().save(commit)
        merging.regroup(visit.participant.study, visit.participant_id)
        return visit
