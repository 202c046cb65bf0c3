"""The analysis form, derived from a method's record."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.forms import BoundField

from language.catalogue import NAMES
from loquela.errors import UserError
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method
from modeling.evaluation.options import ENGINE_OPTIONS, NARROWING, Option
from modeling.forms.filters import RangeField, ValuesField, common_values
from modeling.forms.questions import GROUPS, SCORE, Question
from modeling.methods.combined import PRETRAINED
from modeling.records.config import RunConfig
from modeling.results import glossary
from modeling.runs import lifecycle, resources, study_data
from modeling.runs.config import contrast, person_level
from studies.access import Access, Right
from studies.participants import visits
from studies.storage import page_cache

_Boxes = forms.CheckboxSelectMultiple
_ENGINE = {f"set_{option.name}" for option in ENGINE_OPTIONS}
_EARLY = ("set_early", "set_early_rule", "set_early_threshold")
_PRETRAINED = f"set_{PRETRAINED.name}"
CASES, CONTROLS = "0", "1"


@dataclass(frozen=True)
class Section:
    fields: list[BoundField]
    open: bool  # whether it holds a mistake or a choice that is not the default, which must not be out of sight


class RunForm(forms.Form):
    design = forms.ChoiceField(
        label="Who is held out to test the model",
        widget=forms.RadioSelect,
        choices=[(key, f"{each.title}. {each.description}") for key, each in DESIGNS.items()],
    )
    match = forms.BooleanField(
        label="Match on age and gender within site",
        required=False,
        help_text="Keeps sets of one person from each group, within five years and 15% in age.",
    )
    age = RangeField("age", help_text="In years, such as 18 or 4;6. The last whole year is included.")

    def __init__(self, data: Any, files: Any, access: Access, method: Method, question: Question | None = None) -> None:
        super().__init__(data, files)
        self.study, self.method = access.study, method
        self.question = question or (SCORE if method.numeric else GROUPS)
        self.groups, self.known_covariates = list(self.study.groups.all()), person_level(self.study.covariates)
        self.sites = access.sites(Right.ANALYSE)
        self.fields["design"].initial = method.design
        self._add_outcome()
        self._add_filters(access)
        for option in self._options():
            self.fields[f"set_{option.name}"] = self._option_field(option)
            if option.parse_file:
                self.fields[f"file_{option.name}"] = forms.FileField(label="Or upload one", required=False)
        if self.question.early:
            self._suit_early_detection(access)

    def _options(self) -> list[Option]:
        offered = self.method.offered_options()
        return [option for option in offered if self.question.early or f"set_{option.name}" not in _EARLY]

    def _add_outcome(self) -> None:
        labels = [(label, label) for label in visits.labels(self.study)]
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
        }
        self.has_visits = bool(labels)
        if self.method.numeric:
            scores = [*(each.name for each in self.known_covariates if each.numeric), "age"]
            self.fields["target"] = forms.ChoiceField(label="Score", choices=[(name, name) for name in scores])
            self.groups = []
            del self.fields["match"]
        else:
            self._add_contrast()

    def _add_contrast(self) -> None:
        choices = [("", "Leave out"), (CASES, "Cases"), (CONTROLS, "Controls")]
        choices += [(str(n), f"Class {n + 1}") for n in range(2, len(self.groups))]
        # Where no group is marked as the controls, a guess could turn every figure round, so the user chooses.
        control = next((group for group in self.groups if group.is_control), None)
        cases = next((group for group in self.groups if not group.is_control), None)
        suggested = {cases: CASES, control: CONTROLS} if control else {}
        for group in self.groups:
            field = forms.ChoiceField(label=group.name, choices=choices, required=False, initial=suggested.get(group))
            self.fields[f"group_{group.pk}"] = field

    def _add_filters(self, access: Access) -> None:
        people = access.participants(Right.ANALYSE)
        genders = [(gender, gender.capitalize()) for gender in page_cache.distinct(people, "gender") if gender]
        spoken = [(code, NAMES[code]) for code in self._languages(access)]
        boxes: dict[str, Any] = {"required": False, "widget": _Boxes}
        self.fields |= {
            "genders": forms.MultipleChoiceField(label="Gender", choices=genders, **boxes),
            "sites": forms.ModelMultipleChoiceField(self.sites, **boxes),
            "stories": forms.ModelMultipleChoiceField(self.study.stories.all(), **boxes),
            "languages": forms.MultipleChoiceField(choices=spoken, **boxes),
            "covariates": forms.MultipleChoiceField(
                label="Also allow for",
                choices=[(each.name, each.name) for each in self.known_covariates],
                help_text="These are treated like age, gender and site: the result shows what language adds to them.",
                **boxes,
            ),
        }
        for each in self.known_covariates:
            self.fields[f"where_{each.pk}"] = (
                RangeField(each.name)
                if each.numeric
                else ValuesField(each.name, common_values(people).get(each.name, []))
            )

    def _languages(self, access: Access) -> list[str]:
        if lifecycle.is_large(self.study):  # these are known already, which spares a pass over every sample
            return sorted(study_data.of(self.study).languages)
        return page_cache.distinct(access.samples(Right.ANALYSE), "language")

    def _suit_early_detection(self, access: Access) -> None:
        mode: Any = self.fields["set_early"]
        mode.choices = [choice for choice in mode.choices if choice[0] != "none"]
        mode.label, mode.initial = "Read each timeline", "writings"
        unplaced = page_cache.distinct(access.samples(Right.ANALYSE).filter(date=None, order=None), "story")
        if unplaced:  # those stories could not be replayed
            told = page_cache.distinct(access.samples(Right.ANALYSE), "story")
            self.fields["stories"].initial = [pk for pk in told if pk and pk not in unplaced]

    def _option_field(self, option: Option) -> forms.Field:
        explained = [f"{term}: {meaning}" for term, meaning in glossary.terms_in(option.choices.values())]
        explained += [f"{term}: {meaning}" for term, meaning in glossary.terms_in([option.help])]
        help_text = "\n".join(filter(None, dict.fromkeys([option.help, *explained])))
        common: dict[str, Any] = {"label": option.label, "help_text": help_text, "initial": option.default}
        if option.parse_file:
            files = [(str(file.pk), file.name) for file in self.study.resources.filter(option=option.name)]
            return forms.ChoiceField(choices=[("", "None"), *files], required=False, **common)
        if isinstance(option.default, tuple):
            return forms.MultipleChoiceField(choices=option.choices.items(), widget=_Boxes, **common)
        if isinstance(option.default, bool):
            return forms.BooleanField(required=False, **common)
        if option.choices:
            return forms.ChoiceField(choices=option.choices.items(), required="" not in option.choices, **common)
        if isinstance(option.default, str):
            return forms.CharField(required=False, **common)
        low, high = option.bounds
        number_field: Any = forms.IntegerField if isinstance(option.default, int) else forms.FloatField
        return number_field(min_value=low, max_value=high, **common)

    def start_from(self, config: RunConfig) -> None:
        """Fill in another run's settings."""
        classes = config.classes[::-1] if len(config.classes) == 2 else config.classes
        placed = {group: str(number) for number, each in enumerate(classes) for group in each["groups"]}
        conditions = {condition.name: condition for condition in config.conditions}
        same = ("target", "visit", "outcome_visit", "among", "languages", "genders", "stories", "match", "covariates")
        self.initial = {name: getattr(config, name) for name in same}
        self.initial |= {f"group_{group.pk}": placed.get(group.pk, "") for group in self.groups}
        self.initial |= {f"set_{name}": value for name, value in config.options.items()}
        self.initial |= {f"where_{each.pk}": conditions.get(each.name) for each in self.known_covariates}
        self.initial["age"] = conditions.get("age")
        if set(config.sites) != {site.pk for site in self.sites}:
            self.initial["sites"] = config.sites
        if not config.seal:  # a holdout is opened once, so its design is not for copying
            self.initial["design"] = config.design
        for each in self.known_covariates:
            field = self.fields[f"where_{each.pk}"]
            if isinstance(field, ValuesField) and each.name in conditions:
                field.offer(conditions[each.name].among)

    def carry_over(self, earlier: "RunForm") -> None:
        """Keep what was chosen in the form of another method or question, except what belongs to that method."""
        changed = {name for name in earlier.fields if earlier.differs_from_default(name)}
        for name in earlier.fields.keys() & self.fields.keys():
            of_a_method = name.startswith(("set_", "file_")) and name not in _ENGINE
            if name.startswith("group_") or (name in changed and not of_a_method):
                self.initial[name] = earlier[name].value()
            if name in changed and isinstance(field := self.fields[name], ValuesField) and not field.typed:
                field.offer(earlier[name].value())

    def differs_from_default(self, name: str) -> bool:
        def spelled(value: Any) -> set[str]:
            values = value if isinstance(value, list | tuple) else [value]
            return set(map(str, values)) - {"", "None", "False"}

        return spelled(self[name].value()) != spelled(self.fields[name].initial)

    def sections(self) -> dict[str, Section]:
        def with_a_choice(*names: str) -> list[str]:
            return [name for name in names if len(self[name].subwidgets) > 1]

        outcome = [f"group_{group.pk}" for group in self.groups]
        timing = ["visit", "outcome_visit"] if self.has_visits else []
        if self.method.numeric:
            outcome += ["target", *with_a_choice("among")]
        elif self.has_visits:
            timing.append("among")
        narrowing = [f"set_{name}" for name in NARROWING]
        options = [name for name in self.fields if name.startswith(("set_", "file_"))]
        names = {
            "outcome": outcome,
            "timing": timing,
            "early": list(_EARLY),
            "people": [*with_a_choice("genders"), "age", *with_a_choice("sites", "stories")],
            "filters": [
                *with_a_choice("languages"),
                *(f"where_{each.pk}" for each in self.known_covariates),
                "match",
                *narrowing,
            ],
            "pretrained": [_PRETRAINED],
            "method": [name for name in options if name not in _ENGINE and name != _PRETRAINED],
            "evaluation": [
                "design",
                *(["covariates"] if self.known_covariates else []),
                *(name for name in options if name in _ENGINE and name not in (*narrowing, *_EARLY)),
            ],
        }
        return {key: self._section([name for name in listed if name in self.fields]) for key, listed in names.items()}

    def _section(self, names: list[str]) -> Section:
        notable = any(name in self.errors or self.differs_from_default(name) for name in names)
        return Section([self[name] for name in names], notable)

    def config(self) -> RunConfig:
        """Of a valid form. Raises `UserError` where the choices do not go together."""
        given = self.cleaned_data
        placed = {group: given[f"group_{group.pk}"] for group in self.groups if given[f"group_{group.pk}"]}
        if not self.method.numeric and not {CASES, CONTROLS} <= set(placed.values()):
            raise UserError("Choose at least one group as cases and one as controls.")
        numbers = sorted(set(placed.values()), key=int)
        classes = [("", [group for group in placed if placed[group] == number]) for number in numbers]
        conditions = [given["age"], *(given[f"where_{each.pk}"] for each in self.known_covariates)]
        options = {}
        for option in self._options():
            file = given.get(f"file_{option.name}")
            options[option.name] = (
                resources.store(self.study, option, file.name, file) if file else given[f"set_{option.name}"]
            )
        return RunConfig(
            method=self.method.key,
            design=given["design"],
            classes=contrast(classes) if classes else [],
            target=given.get("target", ""),
            visit=given["visit"],
            outcome_visit=given["outcome_visit"],
            among=[group.pk for group in given["among"]],
            languages=given["languages"],
            sites=[site.pk for site in given["sites"] or self.sites],
            options=self.method.settle(options),
            genders=given["genders"],
            stories=[story.pk for story in given["stories"]],
            conditions=[condition for condition in conditions if condition],
            match=given.get("match", False),
            covariates=given["covariates"],
        )
