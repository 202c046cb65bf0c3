"""The analysis form, derived from a method's record."""

from typing import Any

from django import forms

from language.catalogue import NAMES
from loquela.errors import UserError
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method
from modeling.evaluation.options import ENGINE_OPTIONS, NARROWING, Option
from modeling.records.config import Condition, RunConfig
from modeling.runs import resources
from modeling.runs.config import contrast, person_level
from studies.access import Access, Right
from studies.formats.values import names_controls
from studies.participants import visits
from studies.storage import page_cache

_Boxes = forms.CheckboxSelectMultiple


class RunForm(forms.Form):
    design = forms.ChoiceField(
        widget=forms.RadioSelect, choices=[(key, f"{each.title}. {each.description}") for key, each in DESIGNS.items()]
    )
    match = forms.BooleanField(
        label="Match on age and gender within site",
        required=False,
        help_text="Keeps sets of one person from each class, within five years and 15% in age.",
    )
    age = forms.CharField(
        required=False, help_text="A range, such as 18..65, 50.. or 4;6..7. The last whole year is included."
    )

    def __init__(self, data: Any, files: Any, access: Access, method: Method) -> None:
        super().__init__(data, files, initial={"design": method.design})
        self.study, self.method = access.study, method
        self.groups, self.known_covariates = list(self.study.groups.all()), person_level(self.study.covariates)
        self.sites = access.sites(Right.ANALYSE)
        self._add_question(access)
        genders = [(g, g) for g in page_cache.distinct(access.participants(Right.ANALYSE), "gender") if g]
        keep: dict[str, Any] = {"required": False, "widget": _Boxes}
        self.fields["sites"] = forms.ModelMultipleChoiceField(self.sites, **keep)
        self.fields["genders"] = forms.MultipleChoiceField(choices=genders, **keep)
        self.fields["stories"] = forms.ModelMultipleChoiceField(self.study.stories.all(), **keep)
        self.fields["covariates"] = forms.MultipleChoiceField(
            label="Further covariates",
            choices=[(each.name, each.name) for each in self.known_covariates],
            help_text="Treated like age, gender and site: the result shows what the method adds to them.",
            **keep,
        )
        for each in self.known_covariates:
            hint = "A range, such as 8..12." if each.numeric else "Values, separated by commas."
            self.fields[f"where_{each.pk}"] = forms.CharField(label=each.name, required=False, help_text=hint)
        for option in method.offered_options():
            self.fields[f"set_{option.name}"] = self._option_field(option)
            if option.parse_file:
                self.fields[f"file_{option.name}"] = forms.FileField(label="Or upload one", required=False)

    def _add_question(self, access: Access) -> None:
        labels = [(label, label) for label in visits.labels(self.study)]
        spoken = page_cache.distinct(access.samples(Right.ANALYSE), "language")
        self.fields |= {
            "visit": forms.ChoiceField(
                label="Read samples from", choices=[("", "The first visit"), *labels], required=False
            ),
            "outcome_visit": forms.ChoiceField(
                label="Take the outcome from",
                choices=[("", "The same visit"), *labels],
                required=False,
                help_text="People without that visit are left out.",
            ),
            "among": forms.ModelMultipleChoiceField(
                self.study.groups.all(),
                required=False,
                widget=_Boxes,
                label="Only among",
                help_text="Their group at the visit that is read.",
            ),
            "languages": forms.MultipleChoiceField(
                choices=[(c, NAMES[c]) for c in spoken], required=False, widget=_Boxes
            ),
        }
        self.question = ["visit", "outcome_visit"] if labels else []
        if labels or self.method.numeric:
            self.question.append("among")
        if self.method.numeric:
            scores = [*(each.name for each in self.known_covariates if each.numeric), "age"]
            self.fields["target"] = forms.ChoiceField(label="Score", choices=[(name, name) for name in scores])
            self.question.insert(0, "target")
            self.groups = []
        else:
            self._add_contrast()

    def _add_contrast(self) -> None:
        further = [] if self.method.two_classes_only else range(2, len(self.groups))
        choices = [("", "Leave out"), ("0", "Cases"), ("1", "Controls"), *((str(n), f"Class {n + 1}") for n in further)]
        control = next((g for g in self.groups if names_controls(g.name)), None)
        others = iter(group for group in self.groups if group != control)
        suggested = {next(others, None): "0", control or next(others, None): "1"}
        for group in self.groups:
            field = forms.ChoiceField(label=group.name, choices=choices, required=False, initial=suggested.get(group))
            self.fields[f"group_{group.pk}"] = field

    def _option_field(self, option: Option) -> forms.Field:
        common: dict[str, Any] = {"label": option.label, "help_text": option.help, "initial": option.default}
        if option.parse_file:
            files = [(str(file.pk), file.name) for file in self.study.resources.filter(option=option.name)]
            return forms.ChoiceField(choices=[("", "None"), *files], required=False, **common)
        if isinstance(option.default, tuple):
            return forms.MultipleChoiceField(choices=option.choices.items(), widget=_Boxes, **common)
        if isinstance(option.default, bool):
            return forms.BooleanField(required=False, **common)
        if option.choices:
            return forms.ChoiceField(choices=option.choices.items(), **common)
        if isinstance(option.default, str):
            return forms.CharField(required=False, **common)
        low, high = option.bounds
        number_field: Any = forms.IntegerField if isinstance(option.default, int) else forms.FloatField
        return number_field(min_value=low, max_value=high, **common)

    def sections(self) -> dict[str, list[Any]]:
        engine = {f"set_{option.name}" for option in ENGINE_OPTIONS}
        narrowing = [f"set_{name}" for name in NARROWING]
        offered = [name for name in ("sites", "languages", "genders", "stories") if len(self[name].subwidgets) > 1]
        return {
            "contrast": [self[f"group_{group.pk}"] for group in self.groups] + [self[name] for name in self.question],
            "filters": [
                self[name]
                for name in [*offered, "age", *(f"where_{c.pk}" for c in self.known_covariates), "match", *narrowing]
                if name != "match" or not self.method.numeric
            ],
            "method": [
                field for field in self if field.name.startswith(("set_", "file_")) and field.name not in engine
            ],
            "engine": [
                field
                for field in self
                if (field.name in engine and field.name not in narrowing)
                or (field.name == "covariates" and self.known_covariates)
            ],
        }

    def config(self) -> RunConfig:
        """Of a valid form. Raises `UserError` where the choices do not go together."""
        given = self.cleaned_data
        placed = {group: given[f"group_{group.pk}"] for group in self.groups if given[f"group_{group.pk}"]}
        if not self.method.numeric and not {"0", "1"} <= set(placed.values()):
            raise UserError("Choose at least one group as cases and one as controls.")
        numbers = sorted(set(placed.values()), key=int)
        ranges = [
            ("age", given["age"], True),
            *((c.name, given[f"where_{c.pk}"], c.numeric) for c in self.known_covariates),
        ]
        options = {}
        for option in self.method.offered_options():
            file = given.get(f"file_{option.name}")
            options[option.name] = (
                resources.store(self.study, option, file.name, file) if file else given[f"set_{option.name}"]
            )
        return RunConfig(
            method=self.method.key,
            design=given["design"],
            classes=contrast([("", [group for group in placed if placed[group] == number]) for number in numbers])
            if numbers
            else [],
            target=given.get("target", ""),
            visit=given["visit"],
            outcome_visit=given["outcome_visit"],
            among=[group.pk for group in given["among"]],
            languages=given["languages"],
            sites=[site.pk for site in given["sites"] or self.sites],
            options=self.method.settle(options),
            genders=given["genders"],
            stories=[story.pk for story in given["stories"]],
            conditions=[Condition.read(name, text, numeric) for name, text, numeric in ranges if text],
            match=given["match"],
            covariates=given["covariates"],
        )
