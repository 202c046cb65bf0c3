"""Questions that the mapping settles."""

import pytest

from studies.formats.files import path_parts
from studies.formats.files.layouts import Layout
from studies.formats.records import Record
from studies.formats.values import columns, languages
from studies.formats.values.mapping import Mapping, Understanding
from studies.forms import roles

SPANISH = "El niño salió con su perro por la mañana y los dos fueron hasta el río, pero no había nadie en las casas."


def checked(*texts, answers=None, **more):
    check = languages.Check(Mapping(values={"detected": answers or {}}), Understanding())
    records = [Record("t.csv", line, "p", text, **more) for line, text in enumerate(texts)]
    return [check.problem(record, "en") for record in records][-1], records[-1].language


def test_another_language_is_a_question_until_it_is_answered():
    assert checked("We left.", "It rained.", SPANISH)[0].question
    assert checked(SPANISH, answers={"es": "Spanish"}) == (None, "es")
    assert checked(SPANISH, answers={"es": "en"}) == (None, "en")
    assert checked(SPANISH, language="es") == (None, "es")


def test_a_stray_post_in_a_timeline_is_only_pointed_out():
    assert checked("We left.", "It rained.", SPANISH, order=1)[0].notice
    assert checked(SPANISH, SPANISH, SPANISH, order=1)[0].question


def test_a_layout_is_shown_as_the_roles_of_a_paths_parts():
    parts = path_parts.of("AD/x/12_Cookie_Theft", "{group}/**/{participant}_{story}")
    assert [(part.text, part.role) for part in parts] == [
        ("AD", "group"),
        ("x", ""),
        ("12", "participant"),
        ("Cookie", "story"),
        ("Theft", "story"),
    ]
    assert path_parts.pattern(parts) == "{group}/**/{participant}_{story}"


@pytest.mark.parametrize(
    ("path", "chosen", "expected"),
    [
        (
            "all/AD/P_1_1_v2",
            ["", "group", *["participant"] * 3, "visit"],
            {"group": "AD", "participant": "P_1_1", "visit": "v2"},
        ),
        ("P7/2024-03-01 final", ["participant", "date", ""], {"participant": "P7", "date": "2024-03-01"}),
    ],
)
def test_the_parts_that_are_pointed_at_are_the_parts_that_are_read(path, chosen, expected):
    parts = path_parts.of(path, "{participant}")
    pointed = [path_parts.Part(part.text, part.after, role) for part, role in zip(parts, chosen, strict=True)]
    assert Layout(path_parts.pattern(pointed)).match([path]) == expected


def test_every_role_is_explained():
    assert [role for role in columns.ROLES if not roles.explanation(role)] == []
