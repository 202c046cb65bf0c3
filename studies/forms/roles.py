"""What each role of a column, or of a path's part, is called and what it does."""

from typing import Any

from django import forms

from studies.formats.files import layouts

# Under each heading: the role, its title and its explanation.
ROLES = {
    "The sample": {
        "text": ("Text", "What the participant said or wrote. It is redacted and analysed."),
        "audio": ("Recording", "The name of a sound or video file that is uploaded with the table."),
        "story": ("Story or task", "What the participant was asked to do, such as a picture description."),
        "visit": ("Visit", "The occasion, such as baseline or month 6."),
        "date": ("Date", "When the sample was given."),
        "order": ("Order", "A number that puts a person's undated posts in order."),
        "language": ("Language", "The language of the text, where it differs from the site's."),
        "interviewer": ("Interviewer", "Who held the interview. A name is stored as a code."),
        "transcriber": ("Transcriber", "Who typed the transcript."),
    },
    "The person": {
        "participant": ("Participant's id", "Your site's own id for the person. It joins their rows and files."),
        "group": ("Group", "What an analysis compares, such as a diagnosis."),
        "site": ("Site", "The clinic or centre that saw the person."),
        "gender": ("Gender", "Used to describe the cohort and to compare like with like."),
        "age": ("Age", "In years, unless the header or the value says months."),
        "birth": ("Birth date", "Becomes the age at the row's date, and is not stored."),
        "family": ("Family", "An id that relatives share. They are never split between training and testing."),
        "split": ("Training or test set", "Only for a corpus whose makers set some people aside for testing."),
    },
    "A turn of a conversation": {
        "speaker": ("Speaker", "Who says this row's text. Only the participant's rows are analysed."),
        "start": ("Start time", "When the turn starts in the recording."),
        "end": ("End time", "When the turn ends in the recording."),
    },
    "Anything else": {
        "covariate": ("Score or other fact", "Kept as a covariate, such as MMSE or education. It is not redacted."),
        "identifier": ("Name or contact detail", "Used only to find and redact the same words in the texts."),
        "ignore": ("Leave out", "Not stored."),
    },
}
NOTHING = ("Nothing", "This part of the path is skipped.")
_EXPLANATIONS = {role: text for roles in ROLES.values() for role, (_, text) in roles.items()} | {"": NOTHING[1]}


class RoleSelect(forms.Select):
    """Each option carries its explanation, which the page shows for the one that is chosen."""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        option["attrs"]["data-explanation"] = explanation(value)
        return option


def explanation(role: str) -> str:
    return _EXPLANATIONS.get(role, "")


def column_field(examples: str) -> forms.ChoiceField:
    choices = [(heading, [(role, title) for role, (title, _) in roles.items()]) for heading, roles in ROLES.items()]
    return forms.ChoiceField(choices=choices, widget=RoleSelect, help_text=examples)


def path_field() -> forms.ChoiceField:
    titles = {role: title for roles in ROLES.values() for role, (title, _) in roles.items()}
    choices = [("", NOTHING[0]), *((role, titles[role]) for role in layouts.FIELDS)]
    return forms.ChoiceField(choices=choices, widget=RoleSelect)
