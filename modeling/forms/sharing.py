"""The forms for downloads, feature tables, model files and protocols."""

from typing import Any

from django import forms

from features import sets
from features.measures import UNITS
from modeling.bundles.measure_tables import Wanted
from modeling.bundles.model_files.writing import LONGEST_USE, USUAL_USE
from modeling.bundles.sites.assignment import STANDARD_COVARIATES, AssignmentRequest
from modeling.bundles.sites.format import Protocol
from modeling.runs.config import person_level
from studies.access import Access, Right
from studies.exports.spreadsheets import FORMATS
from studies.formats.values import fold
from studies.models import Study
from studies.participants import visits

_Boxes = forms.CheckboxSelectMultiple
ADJUSTING = "If you tick none, age, gender, transcriber and interviewer are held equal where the groups differ in them."


def _pairs(names: Any) -> list[tuple[str, str]]:
    return [(str(name), str(name)) for name in names]


def _sets(study: Study) -> list[tuple[str, str]]:
    return [(key, each.title) for key, each in sets.of(study.pk).items()]


class DownloadForm(forms.Form):
    set = forms.MultipleChoiceField(label="Measures", widget=_Boxes)
    by = forms.ChoiceField(label="Each row is", choices=UNITS.items(), widget=forms.RadioSelect, initial="participant")
    without_story = forms.MultipleChoiceField(label="Leave out these stories", widget=_Boxes, required=False)
    z = forms.BooleanField(label="Give z-scores against the norms, in place of the values", required=False)
    ids = forms.BooleanField(
        label="Add the sites' own ids", required=False, help_text="They identify people. The audit trail records it."
    )
    format = forms.ChoiceField(choices=FORMATS.items())

    def __init__(self, data: Any, access: Access, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.access, self.sites = access, access.sites(Right.ANALYSE) | access.sites(Right.MANAGE)
        offered: Any = self.fields
        offered["set"].choices, offered["without_story"].choices = (
            _sets(access.study),
            _pairs(access.study.stories.all()),
        )
        if len(offered["without_story"].choices) < 2:
            del offered["without_story"]
        if not all(access.may(Right.CONTRIBUTE, site.pk) for site in self.sites):
            del offered["ids"]

    def wanted(self) -> Wanted:
        given, study = self.cleaned_data, self.access.study
        chosen = [sets.named(study.pk, key) for key in given["set"]]
        stories = given.get("without_story", ())
        return Wanted(study, self.sites, chosen, given["by"], given.get("ids", False), given["z"], stories)


class FeatureTableForm(forms.Form):
    file = forms.FileField(help_text="CSV or a workbook, with a column participant, and perhaps visit, story and site.")
    name = forms.CharField(
        max_length=50, required=False, help_text="Such as liwc. An existing table's name adds the rows to that table."
    )
    site = forms.ChoiceField(required=False, help_text="Whose ids the file holds.")
    replace = forms.BooleanField(label="Replace stored rows that differ from the file's", required=False)

    def __init__(self, data: Any, files: Any, access: Access) -> None:
        super().__init__(data, files)
        self.sites = list(access.sites(Right.CONTRIBUTE))
        offered: Any = self.fields
        offered["site"].choices = [("", "Any of mine"), *((str(site.pk), site.name) for site in self.sites)]
        if len(self.sites) < 2:
            del offered["site"]


class ModelFileForm(forms.Form):
    intended_use = forms.CharField(
        max_length=LONGEST_USE,
        initial=USUAL_USE,
        widget=forms.Textarea({"rows": 3}),
        help_text="It stands on the model's card. Say for whom it is meant, and for whom not. Name no participant.",
    )


class ProtocolForm(forms.Form):
    title = forms.CharField(max_length=200, required=False)
    case = forms.CharField(label="Cases", max_length=200, required=False, help_text="Each site maps its own groups.")
    control = forms.CharField(label="Controls", max_length=200, required=False)
    measures = forms.MultipleChoiceField(widget=_Boxes, required=False)
    covariates = forms.MultipleChoiceField(
        label="Adjust each measure for", widget=_Boxes, required=False, help_text=ADJUSTING
    )
    model = forms.FileField(
        label="Model file", required=False, help_text="Optional. Each site tests it, and its classes name the groups."
    )
    notes = forms.CharField(
        label="Notes for the sites",
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Such as who counts as a case.",
    )

    def __init__(self, data: Any, files: Any, study: Study) -> None:
        super().__init__(data, files)
        offered: Any = self.fields
        offered["measures"].choices = _sets(study)
        offered["covariates"].choices = _pairs([*STANDARD_COVARIATES, *person_level(study.covariates)])


class AssignmentForm(forms.Form):
    """Which of this study's groups are the protocol's classes, and whom it reads."""

    def __init__(self, data: Any, access: Access, protocol: Protocol) -> None:
        super().__init__(data)
        study, self.protocol = access.study, protocol
        self.groups = [] if protocol.predicts_score else list(study.groups.all())
        classes = [("", "Leave out"), *_pairs(protocol.classes[::-1])]
        for group in self.groups:
            same = next((name for name in protocol.classes if fold(name) == fold(group.name)), "")
            field = forms.ChoiceField(
                label=f'Your group "{group.name}" counts as', choices=classes, required=False, initial=same
            )
            self.fields[f"group_{group.pk}"] = field
        if protocol.predicts_score:
            scores = [*(each.name for each in person_level(study.covariates) if each.numeric), "age"]
            label = f"{protocol.classes[0]} is recorded here as"
            self.fields["target"] = forms.ChoiceField(
                label=label, choices=[("", "The same name, if any"), *_pairs(scores)], required=False
            )
        for name, rows in (("sites", access.sites(Right.ANALYSE)), ("stories", study.stories.all())):
            if len(rows) > 1:
                self.fields[name] = forms.MultipleChoiceField(
                    label=f"Only these {name}", choices=_pairs(rows), widget=_Boxes, required=False
                )
        if protocol.model and (labels := _pairs(visits.labels(study))):
            self.fields["visit"] = forms.ChoiceField(
                label="The model reads", choices=[("", "The first visit"), *labels], required=False
            )
            self.fields["outcome_visit"] = forms.ChoiceField(
                label="Its outcome is from", choices=[("", "The same visit"), *labels], required=False
            )
        self.fields["name"] = forms.CharField(
            label="This site's name in the summary",
            max_length=200,
            required=False,
            help_text="If empty, its name here.",
        )

    def request(self) -> AssignmentRequest:
        given, classes = dict(self.cleaned_data), dict[str, list[str]]()
        for group in self.groups:
            if name := given.pop(f"group_{group.pk}"):
                classes.setdefault(name, []).append(group.name)
        return AssignmentRequest(classes=classes, **given)
