from typing import Any

from django import forms
from django.db import transaction

from accounts.models import User
from studies import founding
from studies.access import Access, Right
from studies.corrections import covariates, names
from studies.formats.values import fold
from studies.members.memberships import RolesBySite
from studies.models import Covariate, Group, Role, Site, Story, Study
from studies.models.people import AGE_AT_VISIT


class NamesField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def clean(self, value: Any) -> list[str]:
        typed = [" ".join(line.split()) for line in super().clean(value).splitlines() if line.strip()]
        if any(len(name) > 200 for name in typed):
            raise forms.ValidationError("A name can have 200 characters at most.")
        return list({fold(name): name for name in typed}.values())


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["name", "language", "description"]
        widgets = {"description": forms.Textarea({"rows": 2})}


class NewStudyForm(StudyForm):
    sites = NamesField(required=False, help_text="One a line. Leave empty for a single site.")
    groups = NamesField(
        required=False, help_text="One a line, such as Control and Patient. Or let the first upload name them."
    )
    stories = NamesField(required=False, help_text="The elicitation tasks, one a line. Uploads can add more.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        language: Any = self.fields["language"]
        language.choices = [("", "Choose…"), *language.choices[1:]]

    @transaction.atomic
    def create(self, user: Any) -> Study:
        given = self.cleaned_data
        study = founding.create_study(given["name"], given["language"], user, description=given["description"])
        for name in given["sites"]:
            study.sites.create(name=name, language=study.language)
        for name in given["groups"]:
            founding.add_group(study, name)
        for name in given["stories"]:
            study.stories.create(name=name)
        return study


class PartForm(forms.ModelForm):
    class Meta:
        model: Any

    def __init__(self, data: Any, instance: Any) -> None:
        initial = {} if instance.pk else {"language": instance.study.language}
        super().__init__(data, instance=instance, initial=initial)

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        others = self.Meta.model.objects.filter(study=self.instance.study).exclude(pk=self.instance.pk)
        if any(fold(other.name) == fold(name) for other in others):
            raise forms.ValidationError("The study already has one of that name. To make them one, merge them.")
        return name

    def save(self, commit: bool = True) -> Any:
        row = self.instance
        if row.pk and "name" in self.changed_data:
            names.remember(row.study, row._meta.model_name, self.initial["name"], row.name)
        return super().save(commit)


class SiteForm(PartForm):
    class Meta:
        model = Site
        fields = ["name", "language"]


class GroupForm(PartForm):
    class Meta:
        model = Group
        fields = ["name", "is_control"]
        help_texts = {"is_control": "Other groups are compared with the controls, who also give the norms."}

    def save(self, commit: bool = True) -> Group:
        if self.instance.pk:
            return super().save(commit)
        group = founding.add_group(self.instance.study, self.instance.name)
        group.is_control |= self.instance.is_control
        group.save(update_fields=["is_control"])
        return group


class StoryForm(PartForm):
    class Meta:
        model = Story
        fields = ["name", "prompt", "word_list"]
        widgets = {"prompt": forms.Textarea({"rows": 3})}


class CovariateForm(PartForm):
    class Meta:
        model = Covariate
        fields = ["name"]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        others = self.instance.study.covariates.exclude(pk=self.instance.pk).values_list("name", flat=True)
        if name != self.instance.name and self.instance.name == AGE_AT_VISIT:
            raise forms.ValidationError("Analyses read each visit's age under this name, so it must stay.")
        if name != self.instance.name and fold(name) in {"age", AGE_AT_VISIT, *map(fold, others)}:
            raise forms.ValidationError("The study already has a column of that name.")
        return name

    def save(self, commit: bool = True) -> Covariate:
        if "name" in self.changed_data:
            covariates.rename(self.instance.study, self.initial["name"], self.instance.name)
        return super().save(commit)


PART_FORMS: dict[str, type[PartForm]] = {
    "site": SiteForm,
    "group": GroupForm,
    "story": StoryForm,
    "covariate": CovariateForm,
}


def site_field(access: Access, right: Right, everywhere_label: str) -> forms.ModelChoiceField:
    """A choice among the sites where the right holds, which may be left open by those who have it everywhere."""
    everywhere = access.everywhere(right)
    return forms.ModelChoiceField(
        access.sites(right), required=not everywhere, empty_label=everywhere_label if everywhere else None
    )


class MemberForm(forms.Form):
    email = forms.EmailField(max_length=254)
    roles = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        choices=[
            (Role.ADMINISTRATOR, "Administrator: manages members, consent and redaction, and sees identifiers"),
            (Role.CONTRIBUTOR, "Contributor: uploads, corrects and reviews data"),
            (Role.ANALYST, "Analyst: runs analyses, and sees coded rows and approved text"),
            (Role.REVIEWER, "Reviewer: sees shared runs in aggregate"),
        ],
    )

    def __init__(self, *args: Any, access: Access) -> None:
        super().__init__(*args)
        self.fields["site"] = site_field(access, Right.MANAGE, "All sites")


class RolesForm(forms.Form):
    """A member's roles, for each site that the administrator manages."""

    def __init__(self, data: Any, access: Access, member: User) -> None:
        super().__init__(data)
        self.sites: dict[str, Site | None] = {f"site_{site.pk}": site for site in access.sites(Right.MANAGE)}
        if access.everywhere(Right.MANAGE):
            self.sites = {"all_sites": None, **self.sites}
        held = list(access.memberships().filter(user=member))
        for name, site in self.sites.items():
            self.fields[name] = forms.MultipleChoiceField(
                label=site.name if site else "All sites",
                choices=Role.choices,
                widget=forms.CheckboxSelectMultiple,
                required=False,
                initial=[membership.role for membership in held if membership.site == site],
            )

    def clean(self) -> None:
        if not any(self.cleaned_data.values()):
            raise forms.ValidationError("Tick at least one role, or remove the member.")

    def roles(self) -> RolesBySite:
        return {site: self.cleaned_data[name] for name, site in self.sites.items()}
