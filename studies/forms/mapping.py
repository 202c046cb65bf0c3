"""Correct what a preview understood. Each field starts at that, so only what the user changes is an instruction."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django import forms

from language.catalogue import NAMES
from studies.access import Access, Right
from studies.formats.files import path_parts
from studies.formats.files.layouts import Layout
from studies.formats.records import Unreadable
from studies.formats.transcripts import choosing, speakers
from studies.formats.values import columns, fold, languages
from studies.formats.values.mapping import Mapping
from studies.forms import roles
from studies.forms.records import consent_field
from studies.forms.upload import within
from studies.importing.options import Options
from studies.models import Import

MOST_COLUMNS, MOST_SPEAKERS, MOST_TABLES = 400, 100, 20


class MappingForm(forms.Form):
    consent = consent_field()

    def __init__(self, data: Any, access: Access, batch: Import) -> None:
        super().__init__(data)
        self.access, self.before = access, Options.load(batch.options)
        self.in_force = self.before.mapping.over(self.before.remembered)
        self.understood = understood = batch.report["understood"]
        self.initial = {"consent": self.before.consent}
        # By section: each field's name and subject.
        self._subjects: dict[str, list[tuple[str, Any]]] = defaultdict(list)
        asked, remembered = self.before.mapping, self.before.remembered
        for header, (role, *examples) in list(understood["columns"].items())[:MOST_COLUMNS]:
            is_remembered = header in remembered.columns and header not in asked.columns
            field = roles.column_field(", ".join(examples))
            self._add(
                "column", header, field, header, role, remembered=is_remembered, explanation=roles.explanation(role)
            )
        for name, codes in understood["values"].items():
            for raw, meaning in codes.items():
                self._add_value(name, raw, meaning)
        self._add_speakers()
        for name in list(dict.fromkeys(understood["textless"]))[:MOST_TABLES]:
            label = f"{name} describes participants, and holds no samples"
            self._add("table", name, forms.BooleanField(), label, name in self.in_force.participants)
        if understood["layout"]:
            is_remembered = not asked.layout and understood["layout"] == remembered.layout
            pattern = forms.CharField(max_length=200)
            self._add("layout", "", pattern, "Layout", understood["layout"], remembered=is_remembered)
            for part in path_parts.of(understood["example_path"], understood["layout"]):
                notes = {"explanation": roles.explanation(part.role), "joint": part.after}
                self._add("part", part, roles.path_field(), part.text, part.role, **notes)
        if understood["numeric_dates"]:
            orders = [("", "Work it out"), ("dmy", "Day first"), ("mdy", "Month first")]
            hint = "Remembered from the last upload." if remembered.date_order and not asked.date_order else ""
            order = forms.ChoiceField(choices=orders, help_text=hint)
            self._add("dates", "", order, "Dates such as 03/04/2021", self.in_force.date_order)
        if access.everywhere(Right.MANAGE) and {"group", "site"} & set(understood["values"]):
            label = "Add groups and sites that the study does not have yet"
            self._add("names", "", forms.BooleanField(), label, self.before.may_add_names)

    @property
    def sections(self) -> dict[str, Any]:
        bound = {section: [self[name] for name, _ in fields] for section, fields in self._subjects.items()}
        coded = {section.split()[1]: fields for section, fields in bound.items() if section.startswith("value ")}
        general = [field for section in ("dates", "table", "names") for field in bound.get(section, [])]
        return bound | {"language": coded.pop(languages.DETECTED, []), "coded": coded, "general": general}

    @property
    def unlisted_casts(self) -> int:
        listed = sum(not cast["participant"] for cast in self.understood.get("casts", []))
        return self.understood.get("open_casts", 0) - listed

    @property
    def names_speakers(self) -> bool:
        return any(self.initial[name] for name, _ in self._subjects.get("speaker", []))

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
        if self.errors:
            return
        for name, _ in self._subjects.get("layout", []):
            try:
                Layout(self._layout() or "{participant}")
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
            remembered = replace(remembered, speakers=[], interviewers=[])
        mapping = self._with_speakers(mapping)
        if (layout := self._layout()) is not None:
            mapping, remembered = replace(mapping, layout=layout), replace(remembered, layout="")
        for _, order in self._changed("dates"):
            mapping, remembered = replace(mapping, date_order=order), replace(remembered, date_order="")
        mapping = replace(mapping, participants=[name for name, ticked in self._answers("table") if ticked])
        may_add = any(ticked for _, ticked in self._answers("names"))
        chosen_options = Options(mapping, self.cleaned_data["consent"], self.before.language, None, may_add, remembered)
        chosen_options = replace(chosen_options, transcribe=self.before.transcribe)
        return within(self.access, chosen_options)

    def _layout(self) -> str | None:
        """If the user changed it. A pattern that was written outranks the parts that were pointed at."""
        for _, written in self._changed("layout"):
            return written
        if not (changed := self._changed("part")):
            return None
        chosen = {id(part): role for part, role in changed}
        parts = [replace(part, role=chosen.get(id(part), part.role)) for _, part in self._subjects["part"]]
        return path_parts.pattern(parts) if any(part.role for part in parts) else ""

    def _with_speakers(self, mapping: Mapping) -> Mapping:
        if not self.understood["speakers"] and not self.understood.get("casts"):  # as after a change of columns
            return replace(mapping, speakers=[])
        by_file = dict(answer.rsplit("=", 1) for answer in mapping.speakers if "=" in answer)
        by_file |= {place: label for place, label in (*self._changed("cast"), *self._changed("evident")) if label}
        named = [answer for answer in mapping.speakers if "=" not in answer and answer != choosing.LIKELY]
        others = mapping.interviewers
        if self._changed("speaker"):
            named = [label for label, answer in self._answers("speaker") if answer == "speakers"]
            others = [label for label, answer in self._answers("speaker") if answer == "interviewers"]
        likely = [choosing.LIKELY for _, ticked in self._answers("likely") if ticked]
        answers = [*named, *likely, *(f"{place}={label}" for place, label in by_file.items())]
        return replace(mapping, speakers=answers, interviewers=others)

    def _add(self, section: str, subject: Any, field: forms.Field, label: str, initial: Any, **notes: Any) -> None:
        """The `notes` become attributes of the field, for its template."""
        name = f"answer_{len(self.fields)}"
        field.required, field.label = False, label
        vars(field).update(notes)
        self.fields[name], self.initial[name] = field, initial
        self._subjects[section].append((name, subject))

    def _add_value(self, name: str, raw: str, meaning: str | None) -> None:
        field: forms.Field
        label = raw
        if name == languages.DETECTED:
            label = f"Texts that look like {NAMES.get(raw, 'another language')}"
            choices = [(code, f"Analyse as {language}") for code, language in NAMES.items()]
            field = forms.ChoiceField(choices=[("", "Leave them out"), *choices])
        else:
            placeholder = "What does it mean?" if meaning is None else "Missing"
            widget = forms.TextInput({"list": f"known-{name}", "placeholder": placeholder})
            field = forms.CharField(max_length=200, widget=widget)
        asked, earlier = (fold(raw) in each.meanings(name) for each in (self.before.mapping, self.before.remembered))
        self._add(f"value {name}", (name, raw), field, label, meaning or "", remembered=earlier and not asked)

    def _add_speakers(self) -> None:
        """These fields stand above the form's element, beside the problems that they settle."""
        understood, outside = self.understood, {"form": "mapping"}
        unanswered_first = sorted(understood.get("casts", []), key=lambda cast: bool(cast["participant"]))
        for section, casts in (("cast", unanswered_first), ("evident", understood.get("evident_casts", []))):
            for cast in casts:
                labels = [*(voice["label"] for voice in cast["voices"]), choosing.ALL]
                field = forms.ChoiceField(choices=[(label, label) for label in labels])
                # Labels such as "Speaker 1" are no prose that was misread.
                offers_all = bool(cast["doubt"]) or not all(map(_is_a_plain_label, labels[:-1]))
                notes = {"cast": cast, "offers_all": section == "cast" and offers_all}
                self._add(section, cast["place"], field, cast["place"], cast["participant"], **notes)
        takes_likely = choosing.LIKELY in self.before.mapping.speakers
        if takes_likely or any(cast["likely"] and not cast["participant"] for cast in unanswered_first):
            label = "Take the likely participant wherever I have not chosen one"
            self._add("likely", "", forms.BooleanField(widget=forms.CheckboxInput(outside)), label, takes_likely)
        for label, (heard, own) in sorted(understood["speakers"].items(), key=lambda item: -item[1][0])[:MOST_SPEAKERS]:
            taken = "participant" if own == heard else f"participant in {own:,}" if own else "left out"
            choices = [("", f"Automatic ({taken})"), ("speakers", "The participant"), ("interviewers", "Someone else")]
            hint = f"in {heard:,} transcript{'s' if heard != 1 else ''}"
            field = forms.ChoiceField(choices=choices, help_text=hint, widget=forms.Select(outside))
            said = next((part for part in ("speakers", "interviewers") if label in getattr(self.in_force, part)), "")
            is_remembered = bool(said) and label not in getattr(self.before.mapping, said)
            if not speakers.is_numbered(label):  # these are chosen file by file
                self._add("speaker", label, field, label, said, remembered=is_remembered)

    def _answers(self, section: str) -> list[tuple[Any, Any]]:
        return [(subject, self.cleaned_data[name]) for name, subject in self._subjects.get(section, [])]

    def _changed(self, section: str) -> list[tuple[Any, Any]]:
        fields, corrections = self._subjects.get(section, []), self.corrections
        return [(subject, self.cleaned_data[name]) for name, subject in fields if name in corrections]


def _is_a_plain_label(label: str) -> bool:
    return speakers.is_numbered(label) or speakers.is_plainly_a_role(label)
