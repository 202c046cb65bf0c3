"""Add or correct one participant or sample by hand."""

import unicodedata
from typing import Any

from django import forms
from django.db.models import Q

from studies import consent, founding
from studies.access import Access, Right
from studies.consent import ledger
from studies.formats import values
from studies.formats.limits import LONGEST_TEXT
from studies.formats.records import Unreadable
from studies.formats.transcripts.coded.chat_and_salt import without_stale_codes
from studies.models import Covariate, Participant, Purpose, Recording, Sample, Visit
from studies.models.people import id_hash
from studies.participants import identity, visits
from studies.review import redacting


def consent_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label="Consent held for",
        choices=Purpose.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Nobody is analysed without recorded consent to analysis.",
    )


class ParticipantForm(forms.ModelForm):
    site_id_text = forms.CharField(label="The site's own id", max_length=200, help_text="Stored encrypted.")
    family_text = forms.CharField(
        label="Family", max_length=200, required=False, help_text="Relatives share a value, and stay in one fold."
    )
    names_text = forms.CharField(
        label="Names to redact",
        max_length=20_000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Their own and their relatives', one a line. Stored encrypted.",
    )
    field_order = ["site", "site_id_text"]

    class Meta:
        model = Participant
        fields = ["site", "group", "gender", "age", "split"]
        help_texts = {"gender": "As self-reported.", "split": "Only for analyses with a fixed holdout."}

    def __init__(self, data: Any, instance: Participant, access: Access) -> None:
        super().__init__(data, instance=instance)
        fields: dict[str, Any] = self.fields
        fields["names_text"].initial = "\n".join(instance.known_names)
        fields["site"].queryset, fields["site"].empty_label = access.sites(Right.CONTRIBUTE), None
        fields["group"].queryset, fields["group"].empty_label = access.study.groups.all(), "Unknown"
        fields["split"].choices = [("", "None"), *fields["split"].choices[1:]]
        if not access.study.sites.exists():
            del fields["site"]
        self.covariates = list(access.study.covariates.filter(level=Covariate.Level.PARTICIPANT))
        for covariate in self.covariates:
            field_class = forms.FloatField if covariate.numeric else forms.CharField
            initial = instance.covariates.get(covariate.name)
            fields[f"covariate_{covariate.pk}"] = field_class(label=covariate.name, required=False, initial=initial)
        if instance.pk:
            self.initial = {**self.initial, "site_id_text": instance.local_id, "family_text": instance.family}
        else:
            fields["consent"] = consent_field()

    def clean_gender(self) -> str:
        try:
            return values.gender(self.cleaned_data["gender"])
        except Unreadable:
            raise forms.ValidationError("Write the gender as a word, not as a code.") from None

    def clean_age(self) -> float | None:
        age = self.cleaned_data["age"]
        if age is not None and not 0 <= age <= 125:
            raise forms.ValidationError("Give the age in years, from 0 to 125.")
        return age

    def clean(self) -> None:
        site, local_id = self.cleaned_data.get("site"), self.cleaned_data.get("site_id_text")
        if not site or not local_id or id_hash(site.pk, local_id) == self.instance.local_id_hash:
            return
        others = Participant.objects.exclude(pk=self.instance.pk)
        match = identity.match([(site.pk, local_id)], others).get((site.pk, local_id))
        if match and match.erasures:
            self.add_error("site_id_text", "The participant with that id was erased, and cannot be added again.")
        elif match:
            self.add_error("site_id_text", f"{match.participants[0].code} has that id, or another spelling of it.")

    def save(self, commit: bool = True) -> Participant:
        participant, given = self.instance, self.cleaned_data
        if "site" not in self.fields:
            study = participant.study
            participant.site = study.sites.create(name=founding.DEFAULT_SITE, language=study.language)
        participant.identify(given["site_id_text"], given["family_text"])
        typed = participant.covariates | {c.name: given[f"covariate_{c.pk}"] for c in self.covariates}
        participant.covariates = {name: value for name, value in typed.items() if value not in (None, "")}
        participant.known_names = [name.strip() for name in given["names_text"].splitlines() if name.strip()]
        super().save(commit)
        if "group" in self.changed_data:  # it is the group of their first visit
            first = visits.in_order(participant.visits.published())[:1]
            participant.visits.filter(
                Q(pk__in=[each.pk for each in first]) | Q(group=participant.group_id or 0)
            ).update(group=None)
        ledger.repeat_withdrawals(participant.study, [participant])
        redacting.refresh([participant.pk])
        return participant


class SampleForm(forms.ModelForm):
    text = forms.CharField(
        max_length=LONGEST_TEXT, widget=forms.Textarea({"rows": 14}), help_text="The participant's own words only."
    )

    class Meta:
        model = Sample
        fields = ["visit", "story", "date", "order", "language"]
        widgets = {"date": forms.DateInput({"type": "date"}, format="%Y-%m-%d")}
        help_texts = {"order": "Its place in a timeline that has no dates."}

    def __init__(self, data: Any, instance: Sample) -> None:
        super().__init__(data, instance=instance, initial={"text": instance.original})
        story: Any = self.fields["story"]
        story.queryset, story.empty_label = instance.participant.study.stories.all(), "None"
        self.visits = visits.in_order(instance.participant.visits.published())
        if len(self.visits) > 1:
            visit: Any = self.fields["visit"]
            visit.queryset, visit.label_from_instance = instance.participant.visits.published(), _visit_name
        else:
            del self.fields["visit"]
        self.fields["text"].required = not Recording.objects.filter(sample=instance.pk or 0).exists()

    def clean(self) -> None:
        person = self.instance.participant
        if not self.instance.pk and Purpose.ANALYSIS in consent.ended([person.pk])[person.pk]:
            raise forms.ValidationError(f"{person.code} has withdrawn or refused, so no new sample can be stored.")

    def clean_date(self) -> Any:
        """The form shows only the day, and must not lose a post's time."""
        given, held = self.cleaned_data["date"], self.instance.date
        return held if given and held and held.astimezone(given.tzinfo).date() == given.date() else given

    def save(self, commit: bool = True) -> Sample:
        sample = self.instance
        text = unicodedata.normalize("NFC", self.cleaned_data["text"].replace("\r\n", "\n"))
        if not sample.visit_id:
            sample.visit = self.visits[0] if self.visits else Visit.objects.create(participant=sample.participant)
        if text != sample.original or "language" in self.changed_data:
            sample.turns = without_stale_codes(sample.turns, sample.original, text)
            sample.original = text
            redacting.restart(sample)
        else:
            sample.save(update_fields=self.Meta.fields)
        return sample


def _visit_name(visit: Visit) -> str:
    return visit.label or "First visit"
