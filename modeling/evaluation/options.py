"""A run's named settings. The form, `--set` and the reference are all derived from these records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from loquela.errors import UserError

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Option:
    """Its type is its default's. A tuple means any number of the choices."""

    name: str
    label: str
    default: bool | int | float | str | tuple[str, ...]
    help: str = ""
    choices: Mapping[str, str] = field(default_factory=dict, hash=False)  # value: label
    bounds: tuple[float, float] = (0, 1_000_000)
    needs_classes: bool = False
    # Makes it a file that the study uploads. Reads the bytes into what steps find in `Setup.resources`, or refuses.
    parse_file: Callable[[bytes], Any] | None = None

    def read(self, given: Any) -> Any:
        """From typed text, or from a value of the right type."""
        if isinstance(self.default, tuple):
            names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
            names = list(map(str, names)) if isinstance(names, list | tuple) else [str(names)]
            chosen = list(self.choices) if names == ["all"] else [self._choice(name) for name in names]
            if not chosen:
                raise UserError(f"Choose at least one of the {self.name}.")
            return [name for name in self.choices if name in chosen]
        text = str(given).strip()
        if isinstance(self.default, bool):
            if text.lower() not in _TRUTH:
                raise UserError(f'{self.name} is true or false, not "{text}".')
            return _TRUTH[text.lower()]
        if isinstance(self.default, str):
            return self._choice(text) if self.choices else text
        try:
            number = type(self.default)(text)
        except ValueError:
            number = None
        low, high = self.bounds
        if number is None or not low <= number <= high:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            raise UserError(f'{self.name} is {kind} from {low:,} to {high:,}, not "{text}".')
        return number

    def _choice(self, name: str) -> str:
        if (choice := name if name in self.choices else name.lower()) not in self.choices:
            raise UserError(f'"{name}" is not a choice for {self.name}. Use one of: {", ".join(self.choices)}.')
        return choice


EARLY_RULES = {"c1": "C1: first positive", "c2": "C2: second positive"}
ENGINE_OPTIONS = (
    Option("folds", "Folds", 5, "How many parts the participants are split into.", bounds=(2, 20)),
    Option("repeats", "Repeats", 5, "How often they are split anew.", bounds=(1, 100)),
    Option("inner_folds", "Inner folds", 3, "Used inside each training fold to tune and calibrate.", bounds=(2, 10)),
    Option(
        "tuning", "Tune for", "auc", "What the inner folds maximise.", {"auc": "AUC", "f1": "F1"}, needs_classes=True
    ),
    Option(
        "balance",
        "Unequal classes",
        "weights",
        "Either happens inside the training fold. The combined method's one ridge needs neither.",
        {"weights": "Class weights", "smote": "SMOTE"},
        needs_classes=True,
    ),
    Option(
        "adjust",
        "Regress out covariates",
        False,
        "Only to follow a protocol that asks for it. Every run already compares like with like, and where the groups "
        "differ in a covariate this removes part of the real difference too.",
    ),
    Option(
        "interviewer",
        "Check the interviewer",
        False,
        "Tests whether the way in which the interviewer spoke tells the groups apart. It needs dialogues.",
    ),
    Option(
        "separate",
        "Separate models",
        "none",
        "Where one has too few people, they get the model of everyone.",
        {"none": "One for everyone", "gender": "One for each gender", "language": "One for each language"},
    ),
    Option(
        "cohort",
        "Cohort",
        "all",
        "Only a run on what a bundle holds can be repeated from that bundle.",
        {"all": "Everyone who consents", "bundle": "Only approved texts with consent to sharing"},
    ),
    Option(
        "relatives",
        "Relatives",
        "any",
        "Keeps only those who have, or have not, a relative in the study.",
        {"any": "Everyone", "with": "With a relative in the study", "without": "Without one"},
    ),
    Option("window", "Window, in days", 0, "Reads only this long before each index date. 0 reads everything."),
    Option("index_date", "Index date", "", "The column that holds it. A control without one gets a random window."),
    Option(
        "early",
        "Early detection",
        "none",
        "Replays each held-out timeline in order, to see how soon a case would be alerted.",
        {"none": "No", "chunks": "In ten chunks", "writings": "Writing by writing"},
        needs_classes=True,
    ),
    Option("early_rule", "Alert at", "c1", "Both rules are reported; this one leads.", EARLY_RULES, needs_classes=True),
    Option(
        "early_threshold",
        "Alert threshold",
        "classifier",
        "Tuning replays the training timelines, and takes about four times as long.",
        {"classifier": "The classifier's own", "erde50": "Tuned for ERDE50", "f_latency": "Tuned for F-latency"},
        needs_classes=True,
    ),
    Option("seed", "Seed", 0, "Runs with the same cohort, design and seed share their folds.", bounds=(0, 2**31 - 1)),
)
# Those that decide who and what is read.
NARROWING = ("cohort", "relatives", "window", "index_date")
