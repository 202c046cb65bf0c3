"""The choices on the measures page's further tabs."""

from typing import Any

from django import forms

from modeling.forms.measures import SelectionForm
from modeling.runs.config import person_level
from studies.exports.fields import Allowed, suspects
from studies.models import Audience, Study
from studies.participants import visits


class FollowUpForm(SelectionForm):
    score = forms.ChoiceField(required=False)
    against = forms.ChoiceField(required=False)
    start = forms.ChoiceField(label="From", required=False)
    end = forms.ChoiceField(label="To", required=False)
    groups = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, query: Any, study: Study, tab: str) -> None:
        self._groups = sorted(study.groups.values_list("name", "is_control"), key=lambda group: not group[1])
        super().__init__(query, study)
        names = [name for name, _ in self._groups]
        patients = [name for name, is_control in self._groups if not is_control] or names
        ticked = [name for name in names if name in self.given.get("groups", ())]
        self.group_names = ticked or (names if tab == "change" else patients[:1])
        self.data.setlist("groups", self.group_names)  # type: ignore[attr-defined]
        self.score_name = self._chosen("score") if tab == "scores" else ""
        self.against_name = self._chosen("against") if tab == "sites" else ""
        self.pair = (self.given.get("start", ""), self.given.get("end", ""))  # empty: the first two that have values

    def offer(self) -> None:
        # The scatter plot shows each person's value, so what may be an identifier is offered only once it is allowed.
        hidden = suspects(self.study).keys() - Allowed(self.study, Audience.TABLES).covariates.keys()
        numeric = [each for each in person_level(self.study.covariates) if each.numeric]
        self.covariates = [each for each in numeric if each.name not in hidden]
        by_level = sorted(self.covariates, key=lambda each: each.level != "visit")
        groups, labels = [name for name, _ in self._groups], visits.labels(self.study)
        scores = [*(each.name for each in by_level), "age"]
        for field, names in {
            "score": scores,
            "against": groups,
            "groups": groups,
            "start": labels,
            "end": labels,
        }.items():
            self.offered[field].choices = [(name, name) for name in names]

    def _chosen(self, field: str) -> str:
        return self.given.get(field) or next((key for key, _ in self.offered[field].choices), "")
