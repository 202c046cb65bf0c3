"""Early detection in one fold: replay the held-out timelines, and note each person's course and alerts."""

import numpy as np

from modeling.arrays import Integers
from modeling.early.metrics import POSITIVES_NEEDED, THRESHOLDS, alerts, exactly
from modeling.early.replay import Course, replay
from modeling.early.timelines import chunk_ends, in_order, partly_placed
from modeling.fitting import splitting
from modeling.fitting.cohort import FEWEST_TO_TRAIN
from modeling.fitting.explaining import drivers
from modeling.fitting.model import Model
from modeling.records.outputs import TimelineReplay
from modeling.representations.table import Table

# In a replay by writings, performance is reported after this many, and at the end.
MILESTONES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000)


def milestones(writings: int, mode: str) -> Integers:
    """How much of a timeline has been seen at each point where performance is reported."""
    return chunk_ends(writings) if mode == "chunks" else np.minimum([*MILESTONES, writings], writings)


def replays(model: Model, held_out: Table) -> dict[int, TimelineReplay]:
    """Nothing, unless the plan asks for early detection."""
    mode, rule = model.spec.options["early"], model.spec.options["early_rule"]
    if mode == "none":
        return {}
    held_out, limits, partly = in_order(held_out), thresholds(model), partly_placed(held_out)
    by_person: dict[int, TimelineReplay] = {}
    read = np.zeros(held_out.person.max() + 1, dtype=np.intp)
    for person, course in replay(model, held_out, mode).items():
        moments = {key: float(alerts(course.log_odds, course.seen, key, limit)[0]) for key, limit in limits.items()}
        read[person] = min(moments[rule], course.seen[-1])
        by_person[person] = {
            "seen": course.seen.astype(np.int32),
            "log_odds": course.log_odds.astype(np.float32),
            "margins": course.margins[np.searchsorted(course.seen, milestones(course.seen[-1], mode))].tolist(),
            "partly_placed": person in partly,
            "thresholds": limits,
            "alerts": {key: int(moment) if np.isfinite(moment) else None for key, moment in moments.items()},
            "sample": int(course.sample[np.searchsorted(course.seen, read[person])]),
            "drivers": [],
        }
    place = np.arange(len(held_out)) - np.searchsorted(held_out.person, held_out.person)
    for person, moved in drivers(model, held_out.take(place < read[held_out.person])).items():
        by_person[person]["drivers"] = moved
    return by_person


def thresholds(model: Model) -> dict[str, float]:
    """For each rule, the log odds above which a step is positive. Only the model's training people decide them."""
    goal = model.spec.options["early_threshold"]
    courses = {} if goal == "classifier" else _training_courses(model)
    if not courses:
        return dict.fromkeys(POSITIVES_NEEDED, 0.0)
    label = dict(zip(model.samples.person.tolist(), model.y.tolist(), strict=True))
    case = np.array([label[person] == 1 for person in courses])
    tried = THRESHOLDS[np.argsort(np.abs(THRESHOLDS), kind="stable")]  # a tie goes to the classifier's own
    chosen = {}
    for rule in POSITIVES_NEEDED:
        moments = np.column_stack([alerts(course.log_odds, course.seen, rule, tried) for course in courses.values()])
        results = np.round([exactly(case, row)[goal] for row in moments], 10)
        chosen[rule] = float(tried[results.argmin() if goal.startswith("erde") else results.argmax()])
    return chosen


def _training_courses(model: Model) -> dict[int, Course]:
    """Each training timeline, replayed by a model of the other training people. None, if they are too few to split."""
    samples, options = model.samples, model.spec.options
    _, first, owner = np.unique(samples.person, return_index=True, return_inverse=True)
    y, cv_group = model.y[first], samples.cv_group[first]
    if splitting.smallest_class(y, cv_group, 2)[1] < FEWEST_TO_TRAIN * options["inner_folds"]:
        return {}
    strata, rng = splitting.strata(y, samples.language[first]), np.random.default_rng(model.setup.seed)
    placed = splitting.stratified(strata, cv_group, options["inner_folds"], rng)[owner]
    courses: dict[int, Course] = {}
    for fold in np.unique(placed):
        splitting.require_apart(samples.cv_group[placed != fold], samples.cv_group[placed == fold])
        inner = Model(model.spec, samples.take(placed != fold), model.y[placed != fold], model.setup)
        courses |= replay(inner, samples.take(placed == fold).blind(), options["early"])
    return courses
