"""Correct what a preview understood. Each field starts at that, so only what the user changes is an instruction."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django import forms

from studies.access import Access, Right
from studies.formats.files.layouts import Layout
from studies.formats.records import Unreadable
from studies.formats.values import columns
from studies.forms.records import consent_field
from studies.forms.upload import within
from studies.importing.options import Options
from studies.models import Import

MOST_COLUMNS, MOST_SPEAKERS, MOST_TABLES = 400, 100, 20
_ROLE_TITLES = {
    "birth": "Birth date (becomes an age)",
    "start": "Start time",
    "end": "End time",
    columns.IDENTIFIER: "Identifier (only to redact)",
    columns.IGNORE: "Leave out",
}
ROLES = [(role, _ROLE_TITLES.get(role, role.capitalize())) for role in columns.ROLES]


class MappingForm(forms.Form):
    consent = consent_field()

    def __init__(self, data: Any, access: Access, batch: Import) -> None:
        super().__init__(data)
        self.access, self.before = access, Options.load(batch.options)
        self.in_force = self.before.mapping.over(self.before.remembered)
        self.understood = understood = batch.report["understood"]
        self.initial = {"consent": self.before.consent}
        self._subjects: dict[str, list[tuple[str, Any]]] = defaultdict(
            list
        )  # by section: each field's name and subject
        for header, (role, *examples) in list(understood["columns"].items())[:MOST_COLUMNS]:
            self._add("column", header, forms.ChoiceField(choices=ROLES, help_text=", ".join(examples)), header, role)
        for name, codes in understood["values"].items():
            for raw, meaning in codes.items():
                field = forms.CharField(max_length=200, widget=forms.TextInput({"list": f"known-{name}"}))
                field.widget.attrs["placeholder"] = "What does it mean?" if meaning is None else "Missing"
                self._add(f"value {name}", (name, raw), field, raw, meaning or "")
        speakers = sorted(understood["speakers"].items(), key=lambda item: -item[1][0])
        for label, (heard, own) in speakers[:MOST_SPEAKERS]:
            self._add_speaker(label, heard, own)
        for name in list(dict.fromkeys(understood["textless"]))[:MOST_TABLES]:
            label = f"{name} describes participants, and holds no samples"
            self._add("table", name, forms.BooleanField(), label, name in self.in_force.participants)
        if understood["layout"]:
            hint = f"A path in this upload: {understood['example_path']}"
            self._add("layout", "", forms.CharField(max_length=200, help_text=hint), "Layout", understood["layout"])
        if understood["numeric_dates"]:
            orders = [("", "Work it out"), ("dmy", "Day first"), ("mdy", "Month first")]
            self._add(
                "dates", "", forms.ChoiceField(choices=orders), "Dates such as 03/04/2021", self.in_force.date_order
            )
        if access.everywhere(Right.MANAGE) and {"group", "site"} & set(understood["values"]):
            label = "Add groups and sites that the study does not have yet"
            self._add("names", "", forms.BooleanField(), label, self.before.may_add_names)

    @property
    def sections(self) -> dict[str, Any]:
        bound = {section: [self[name] for name, _ in fields] for section, fields in self._subjects.items()}
        coded = {section.split()[1]: fields for section, fields in bound.items() if section.startswith("value ")}
        general = [field for section in ("dates", "table", "names") for field in bound.get(section, [])]
        return bound | {"coded": coded, "general": general}

    @property
    def suggestions(self) -> dict[str, list[str]]:
        return {
            "group": [group.name for group in self.access.study.groups.all()],
            "site": [site.name for site in self.access.sites(Right.CONTRIBUTE)],
            "story": [story.name for story in self.access.study.stories.all()],
            "gender": ["female", "male"],
            "split": ["train", "test"],
        }

    @property
    def corrections(self) -> set[str]:
        """A field that was not sent is unchanged, except a box, which is sent only when ticked."""
        sent = (name for name in self.changed_data if name in self.data or self[name].widget_type == "checkbox")
        return set(sent) - {"consent"}

    def clean(self) -> None:
        for name, _ in self._subjects.get("layout", []):
            try:
                Layout(self.cleaned_data.get(name) or "{participant}")
            except Unreadable as error:
                self.add_error(name, str(error))

    def options(self) -> Options:
        mapping, remembered = self.before.mapping, self.before.remembered
        for header, role in self._changed("column"):
            mapping.columns[header] = role or columns.IGNORE
        for section in [section for section in self._subjects if section.startswith("value ")]:
            for (name, raw), meaning in self._changed(section):
                mapping.values.setdefault(name, {})[raw] = meaning
        if self._changed("speaker"):
            said = self._answers("speaker")
            chosen: dict[str, Any] = {
                part: [label for label, answer in said if answer == part] for part in ("speakers", "interviewers")
            }
            mapping, remembered = replace(mapping, **chosen), replace(remembered, speakers=[], interviewers=[])
        for _, layout in self._changed("layout"):
            mapping, remembered = replace(mapping, layout=layout), replace(remembered, layout="")
        for _, order in self._changed("dates"):
            mapping, remembered = replace(mapping, date_order=order), replace(remembered, date_order="")
        mapping = replace(mapping, participants=[name for name, ticked in self._answers("table") if ticked])
        may_add = any(ticked for _, ticked in self._answers("names"))
        chosen_options = Options(mapping, self.cleaned_data["consent"], self.before.language, None, may_add, remembered)
        return within(self.access, chosen_options)

    def _add(self, section: str, subject: Any, field: forms.Field, label: str, initial: Any) -> None:
        name = f"answer_{len(self.fields)}"
        field.required, field.label = False, label
        self.fields[name], self.initial[name] = field, initial
        self._subjects[section].append((name, subject))

    def _add_speaker(self, label: str, heard: int, own: int) -> None:
        taken = "participant" if own == heard else f"participant in {own:,}" if own else "left out"
        choices = [("", f"Automatic ({taken})"), ("speakers", "The participant"), ("interviewers", "Someone else")]
        said = next((part for part in ("speakers", "interviewers") if label in getattr(self.in_force, part)), "")
        hint = f"in {heard:,} transcript{('s' if heard != 1 else '')}"
        self._add("speaker", label, forms.ChoiceField(choices=choices, help_text=hint), label, said)

    def _answers(self, section: str) -> list[tuple[Any, Any]]:
        return [(subject, self.cleaned_data[name]) for name, subject in self._subjects.get(section, [])]

    def _changed(self, section: str) -> list[tuple[Any, Any]]:
        fields, corrections = self._subjects.get(section, []), self.corrections
        return [(subject, self.cleaned_data[name]) for name, subject in fields if name in corrections]
