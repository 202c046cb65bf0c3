"""Who is held out from whom. A design needs no features, so a cohort is checked before anything is computed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Integers
from modeling.early.timelines import require_timelines
from modeling.evaluation.method import Plan
from modeling.fitting import splitting
from modeling.fitting.cohort import FEWEST_TO_TRAIN, Cohort, Fold

FEWEST_FOR_A_SCORE = 10


@dataclass(frozen=True)
class Design:
    key: str
    title: str
    description: str
    make: Callable[[Plan, Cohort], Iterator[Fold]]


def make_folds(plan: Plan, cohort: Cohort) -> list[Fold]:
    """Raises `UserError` with the reason if the cohort cannot support the plan's design."""
    if plan.method.two_classes_only and len(cohort.classes) > 2:
        raise UserError(f"{plan.method.title} compares two classes, not {len(cohort.classes)}.")
    if cohort.target is not None:
        _require(cohort, np.arange(len(cohort.y)), FEWEST_FOR_A_SCORE, "The cohort", "Add participants or values.")
        if not np.ptp(cohort.target):
            raise UserError(f"Everyone has the same {cohort.classes[0]}, so there is nothing to predict.")
    _require(cohort, np.arange(len(cohort.y)), FEWEST_TO_TRAIN + 1, "The cohort", "Add participants, or join groups.")
    require_timelines(plan.spec, cohort)
    folds = list(DESIGNS[plan.design].make(plan, cohort))
    for fold in folds:
        without = f' without "{fold.site or fold.story}"' if fold.site or fold.story else ""
        _require(cohort, fold.training, FEWEST_TO_TRAIN, f"A training fold{without}", "Choose another design.")
        if plan.on(cohort).separate == "language":
            _require_languages(cohort, fold)
    return folds


def _require_languages(cohort: Cohort, fold: Fold) -> None:
    language = cohort.people.language
    for code in np.unique(language[fold.held_out]):
        place = (
            f'Each language needs its own model here, and without "{fold.site}" {code}'
            if fold.site
            else f"A training fold for {code}"
        )
        remedy = "Choose another design, or a representation that pools languages, such as meta tags."
        _require(cohort, fold.training[language[fold.training] == code], FEWEST_TO_TRAIN, place, remedy)


def _require(cohort: Cohort, people: Integers, fewest: int, place: str, remedy: str) -> None:
    y, cv_group = cohort.y[people], cohort.people.cv_group[people]
    number, count = splitting.smallest_class(y, cv_group, len(cohort.classes))
    if count < fewest:
        linked = count < (y == number).sum()
        who = (
            "independent participants (relatives, and people with the same text, count once)"
            if linked
            else "participants"
        )
        raise UserError(
            f'{place} has too few {who} in "{cohort.classes[number]}": {count}, '
            f"where this design needs {fewest}. {remedy}"
        )


def _by_participant(plan: Plan, cohort: Cohort) -> Iterator[Fold]:
    everyone, folds = np.arange(len(cohort.y)), plan.options["folds"]
    _require(cohort, everyone, folds, "The cohort", "Add participants, use fewer folds, or leave one out.")
    for repeat in range(plan.options["repeats"]):
        rng = np.random.default_rng([plan.options["seed"], repeat])
        placed = splitting.stratified(cohort.strata, cohort.people.cv_group, folds, rng)
        for number in np.unique(placed):
            yield Fold(everyone[placed != number], everyone[placed == number], repeat)


def _leave_one_out(plan: Plan, cohort: Cohort) -> Iterator[Fold]:
    """Every training fold has the same number of each class. Otherwise its make-up would betray the held-out label."""
    counts, row = splitting.class_counts(cohort.strata, cohort.people.cv_group)
    rng = np.random.default_rng(plan.options["seed"])
    for number, held in enumerate(counts):
        training = row != number
        for label, surplus in enumerate(counts.max(axis=0) - held):
            others = np.flatnonzero(training & (cohort.strata == label))
            training[rng.permutation(others)[:surplus]] = False
        yield Fold(np.flatnonzero(training), np.flatnonzero(row == number), checked=False, pooled=True)
    # Pooled over these folds, a weak predictor such as site scores far below chance, and language would seem to add
    # to it. So the shortcut checks get ordinary folds.
    fewest = splitting.smallest_class(cohort.y, cohort.people.cv_group, len(cohort.classes))[1]
    ordinary = replace(plan, options={**plan.options, "folds": min(plan.options["folds"], fewest), "repeats": 2})
    yield from (replace(fold, scored=False) for fold in _by_participant(ordinary, cohort))


def _by_story(plan: Plan, cohort: Cohort) -> Iterator[Fold]:
    samples = cohort.samples
    stories = [story for story in np.unique(samples.story) if story]
    if len(stories) < 2:
        raise UserError(f"Holding out a story needs two or more stories, and this cohort has {len(stories)}.")
    tellers = {story: samples.person[samples.story == story] for story in stories}
    tellers_of_others = {story: samples.person[samples.story != story] for story in stories}
    # Each story multiplies the folds, and so takes the place of a repeat.
    fewer = replace(plan, options={**plan.options, "repeats": -(-plan.options["repeats"] // len(stories))})
    for fold in _by_participant(fewer, cohort):
        for story in stories:
            if len(held_out := np.intersect1d(fold.held_out, tellers[story])):
                yield Fold(np.intersect1d(fold.training, tellers_of_others[story]), held_out, fold.repeat, story)


def _by_site(plan: Plan, cohort: Cohort) -> Iterator[Fold]:
    sites = np.unique(cohort.people.site)
    if len(sites) < 2:
        raise UserError("Leaving one site out needs two or more sites, and this cohort has one. Choose another design.")
    for site in sites:
        here = cohort.people.site == site
        _require(cohort, np.flatnonzero(here), 1, f'The site "{site}"', "Leave the site out, or choose another design.")
        yield replace(_apart(cohort, ~here, here), site=site)


def _holdout(plan: Plan, cohort: Cohort) -> Iterator[Fold]:
    if cohort.split is None or not (cohort.split == "test").any():
        raise UserError(
            'A fixed holdout needs participants whose split is "test". Upload a split column, or edit them.'
        )
    test = cohort.split == "test"
    _require(cohort, np.flatnonzero(test), 1, "The test set", "Add some, or choose another design.")
    yield _apart(cohort, ~test, test)


def _apart(cohort: Cohort, training: np.ndarray, held_out: np.ndarray) -> Fold:
    """Whoever is linked to a held-out person is not trained on."""
    cv_group = cohort.people.cv_group
    return Fold(np.flatnonzero(training & ~np.isin(cv_group, cv_group[held_out])), np.flatnonzero(held_out))


DESIGNS = {
    design.key: design
    for design in (
        Design(
            "participants",
            "Unseen participants",
            "Repeated folds with the same share of each class. Relatives stay together.",
            _by_participant,
        ),
        Design("leave-one-out", "Leave one out", "Each person or family in turn. For small cohorts.", _leave_one_out),
        Design(
            "stories", "Unseen story", "A story that the model has not read, told by people it has not met.", _by_story
        ),
        Design("sites", "Unseen site", "Each site in turn, scored by a model of the others.", _by_site),
        Design("holdout", "Fixed holdout", 'One model, scored on the participants whose split is "test".', _holdout),
    )
}
