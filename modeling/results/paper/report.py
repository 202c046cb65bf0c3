"""How a run was made, in the sentences of a paper's methods. Each is said only of the runs for which it is true."""

from collections import Counter
from dataclasses import replace
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from features.extractor import Source
from features.tables import extractor as uploaded
from language.catalogue import NAMES
from modeling.classifiers.base import Classifier
from modeling.evaluation.method import Plan
from modeling.evaluation.targets.sentences import facts_in_words, listing
from modeling.fitting.model import FEWEST_FOR_OWN_MODEL
from modeling.measures import table_one
from modeling.measures.table_one import TableOne
from modeling.methods.combined import STATES, SURPRISAL
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.methods.table import TABLE_NAME, UPLOADED
from modeling.models import Run
from modeling.records.outputs import COVARIATES, MEAN, WITH_METHOD
from modeling.representations.base import Representation
from modeling.representations.norms import Normed
from modeling.runs import holdouts, lifecycle, snapshot
from modeling.runs.config import plan_of
from studies.exports import crosstab
from studies.exports.crosstab import ALL
from studies.exports.masking import SMALLEST_SHOWN
from studies.participants import visits

_DESIGNS = {
    "participants": "{folds}-fold cross-validation{repeated}",
    "leave-one-out": "leave-one-out cross-validation{evened}",
    "stories": "{folds}-fold cross-validation in which each story was held out together with the people who told it",
    "sites": "leave-one-site-out cross-validation",
    "holdout": "a fixed holdout set",
}
_AUC = {
    "leave-one-out": "AUC was computed over all folds, from scores standardised on the inner folds.",
    "holdout": "AUC was computed on the holdout.",
}


def methods(run: Run) -> dict[str, str]:
    """By topic. A topic that does not apply is empty."""
    plan = replace(plan_of(run.config), multilingual="language" in run.summary.subgroups)
    topics = {
        "participants": [_participants(run)],
        "outcome": [_outcome(run)],
        "preparation": _preparation(run, plan),
        "predictors": _predictors(run, plan),
        "scaling": _scaling(run, plan),
        "model": _model(run, plan),
        "missing": _missing(run, plan),
        "imbalance": _imbalance(plan),
        "threshold": _threshold(run),
        "validation": _validation(run, plan),
        "measures": _measures(run),
        "adjustment": _adjustment(run),
        "early": _early(run, plan),
        "shortcuts": _shortcuts(run),
        "software": _software(run, plan),
    }
    return {topic: " ".join(sentences) for topic, sentences in topics.items()}


def paragraphs(run: Run) -> list[str]:
    """The data, the model and its evaluation."""
    gathered: list[list[str]] = []
    for topic, said in methods(run).items():
        if topic in ("participants", "predictors", "validation"):
            gathered.append([])
        gathered[-1].append(said)
    return [" ".join(filter(None, sentences)) for sentences in gathered]


def sites_of(run: Run) -> int:
    """Those that gave data."""
    return len({cell["site"] for cell in run.summary.characteristics})


def _participants(run: Run) -> str:
    summary, sites = run.summary, sites_of(run)
    said = f"We analysed {summary.samples:,} samples from {summary.participants:,} consenting participants"
    said += f" at {sites} sites" if sites > 1 else " at 1 site"
    if restrictions := _restrictions(run):
        said += f", restricted to {listing(restrictions)}"
    if run.config.match:
        said += ", matched on age (within five years and 15%) and gender within site"
    return f"{said}."


def _restrictions(run: Run) -> list[str]:
    config, options = run.config, plan_of(run.config).options
    named = {
        "group": [group.name for group in run.study.groups.filter(pk__in=config.among)],
        "gender": config.genders,
        "language": [NAMES[code] for code in config.languages],
        "task": [f'"{story.name}"' for story in run.study.stories.filter(pk__in=config.stories)],
    }
    restrictions = [*map(str, config.conditions)]
    restrictions += [f"{kind} {' or '.join(names)}" for kind, names in named.items() if names]
    if config.visit:
        restrictions.append(f'visit "{config.visit}"')
    elif len(visits.labels(run.study)) > 1:
        restrictions.append("each person's first visit")
    if options["cohort"] == "bundle":
        restrictions.append("approved texts with consent to sharing")
    if options["relatives"] != "any":
        restrictions.append(f"people {options['relatives']} a relative in the study")
    if options["window"]:
        restrictions.append(f"the {options['window']} days before an index date")
    return restrictions


def _outcome(run: Run) -> str:
    config = run.config
    said = (
        f"The outcome was {config.target}"
        if config.target
        else f"The classes were {listing(config.outcome_names[::-1])}"
    )
    return f'{said}, as recorded at the visit "{config.outcome_visit}".' if config.outcome_visit else f"{said}."


def _preparation(run: Run, plan: Plan) -> list[str]:
    own = [each for each in plan.extractors if each != uploaded.of(plan.options.get(TABLE_NAME.name, ""))]
    sources, said = {extractor.source for extractor in own}, []
    if sources - {Source.RECORDING}:
        said.append("Identifiers in texts were replaced by surrogates before analysis.")
    else:
        said.append("No text entered the models.")
    if languages := listing([NAMES[code] for code in run.versions if code in NAMES]):
        said.append(f"Texts ({languages}) were processed with spaCy {run.versions['spacy']}.")
    if Source.RECORDING in sources:
        said.append("Recordings were measured acoustically.")
    return said


def _read(run: Run, plan: Plan) -> list[Representation]:
    """The combined method drops a part of which the cohort has nothing."""
    dropped = {part["name"] for part in run.summary.evidence.get("blend", {}).get("dropped", [])}
    return [each for each in dict.fromkeys(c.representation for c in plan.candidates) if each.title not in dropped]


def _predictors(run: Run, plan: Plan) -> list[str]:
    read = _read(run, plan)
    keys, titles = {each.key for each in read}, listing([each.title for each in read])
    said = [f'The method was "{plan.method.title}", and it read: {titles}.']
    if plan.spec.joint or not plan.method.blend:  # the stacked form of the combined method is not what is cited
        said.append(f"Source: {plan.method.citation}.")
    if keys & {STATES.key, SURPRISAL.key}:
        said.append("The language model was SmolLM2-135M (Allal et al., 2025), in 8-bit arithmetic.")
    if EMBEDDING.key in keys:
        said.append(f"The encoder was {plan.options.get(MODEL.name)}.")
    if UPLOADED.key in keys:
        said.append(f'The features of the table "{plan.options.get(TABLE_NAME.name)}" were computed elsewhere.')
    return said


def _standardised(run: Run, plan: Plan) -> list[str]:
    """The titles of what reaches a classifier as z-scores."""
    if all(candidate.classifier.takes_counts for candidate in plan.candidates):
        return []
    return [each.title for each in _read(run, plan) if each.standardise]


def _known(run: Run, *facts: str) -> list[str]:
    """Those that are recorded, and differ between people."""
    return [entry["name"] for entry in run.summary.balance if entry["name"] in facts]


def _scaling(run: Run, plan: Plan) -> list[str]:
    said = []
    if scaled := _standardised(run, plan):
        said.append(f"The features of {listing(scaled)} were standardised on the training fold.")
    if plan.method.blend and (facts := listing(_known(run, "age", "gender"))):
        normed = [each.title for each in _read(run, plan) if isinstance(each.build(plan.setup()), Normed)]
        if normed:
            said.append(f"What follows from {facts} within the training classes was removed from {listing(normed)}.")
    if plan.options.get("adjust"):
        covariates = facts_in_words(plan.confounders)
        said.append(f"Where they were recorded, {covariates} were regressed out of the features in the training fold.")
    return said


def _model(run: Run, plan: Plan) -> list[str]:
    classifiers = listing(list(dict.fromkeys(candidate.classifier.title for candidate in plan.candidates)))
    said = [f"Models were fitted with {classifiers}."]
    if plan.spec.joint:
        said = [
            "One ridge regression was fitted to all parts together, each weighted by a fixed prior and by its own "
            "correlation with the outcome on the inner folds."
        ]
        if facts := listing(_known(run, "age", "site")):
            said.append(f"What follows from {facts} within the training classes was then subtracted from the score.")
    elif len(plan.candidates) > 1 and plan.method.blend:
        said.append("The parts' scores were joined by non-negative weights (stacking; Wolpert, 1992).")
    elif len(plan.candidates) > 1:
        said.append(f"Each training fold chose among {len(plan.candidates)} candidates.")
    said.append(
        "All learning and tuning took place inside the training fold, on up to "
        f"{plan.options['inner_folds']} inner folds of participants."
    )
    if plan.separate == "gender":
        said.append(f"Each gender with {FEWEST_FOR_OWN_MODEL} or more training people in each class had its own model.")
    elif plan.separate == "language" and plan.multilingual:
        said.append("Each language had its own model.")
    return said


def _missing(run: Run, plan: Plan) -> list[str]:
    return ["Any measure that was missing was set to the training fold's mean."] if _standardised(run, plan) else []


def _imbalance(plan: Plan) -> list[str]:
    if plan.method.numeric or plan.spec.joint:
        return []
    if plan.options["balance"] == "smote":
        return [
            "So that a smaller class was not ignored, it was oversampled in the training fold "
            "with SMOTE (Chawla et al., 2002)."
        ]
    weighted = list(dict.fromkeys(c.classifier.title for c in plan.candidates if _is_weighted(c.classifier, plan)))
    if not weighted:
        return []
    return [f"So that a smaller class was not ignored, {listing(weighted)} gave each class the same total weight."]


def _is_weighted(classifier: Classifier, plan: Plan) -> bool:
    return classifier.weighted and has_fit_parameter(classifier.build(plan.setup()), "sample_weight")


def _threshold(run: Run) -> list[str]:
    if run.config.target:
        return []
    rule = "a probability of 0.5" if len(run.config.classes) == 2 else "the highest probability"
    return [
        f"Scores were calibrated on the inner folds (Platt, 1999), and the decision went by {rule} at equal priors."
    ]


def _validation(run: Run, plan: Plan) -> list[str]:
    repeats = plan.options["repeats"]
    design = _DESIGNS[run.config.design].format(
        folds=plan.options["folds"],
        repeated=f", repeated {repeats} times" if repeats > 1 else "",
        evened="" if run.config.target else ", with the same number of each class in every training fold",
    )
    said = [f"Performance was estimated by {design}."]
    if history := holdouts.history(run):
        said += history.sentences()
    if run.summary.linked:
        said.append("Relatives, and people who shared a text, never stood on both sides of a split.")
    return said


def _measures(run: Run) -> list[str]:
    config = run.config
    if config.target:
        return ["We report R², mean absolute error and correlation, with 95% intervals over participants."]
    said = [_AUC.get(config.design, "AUC was computed within folds and averaged.")]
    if len(config.classes) > 2:
        said.append("Each class was set against the rest, and the figures were averaged over the classes.")
    if config.design == "stories" or (config.design == "participants" and config.options["repeats"] > 1):
        said.append("Sensitivity and specificity come from each person's majority decision.")
    if config.design == "holdout":
        return [*said, "The 95% intervals are over participants."]
    return [*said, "The 95% intervals are over participants, and allow for the variance that cross-validation adds."]


def _adjustment(run: Run) -> list[str]:
    adjusted = run.summary.adjusted
    if not adjusted or not adjusted.by:
        return []
    facts = facts_in_words(adjusted.by)
    if adjusted.inseparable:
        return [f"The outcome overlapped too little in {facts} for an adjusted figure to be estimated."]
    if run.config.target:
        return [f"The main result is the R² of the variance that is not explained by {facts}."]
    return [
        f"The main result is the covariate-adjusted AUC (Janes and Pepe, 2009), "
        f"which compares only people alike in {facts}."
    ]


def _early(run: Run, plan: Plan) -> list[str]:
    if not (replay := run.summary.replay):
        return []
    steps = "in ten chunks" if replay.mode == "chunks" else "writing by writing"
    alert = {"c1": "first", "c2": "second"}[replay.rule]
    said = [f"Each held-out timeline was replayed {steps}, with an alert at the {alert} positive step."]
    if plan.options["early_threshold"] != "classifier":
        said.append("The alert's threshold was tuned on the training timelines, where they were enough to split.")
    return said


def _shortcuts(run: Run) -> list[str]:
    simple = run.summary.shortcuts.items()
    titles = [each.title.lower() for key, each in simple if each.varies and key not in (COVARIATES, WITH_METHOD, MEAN)]
    return [f"The method was compared with {'; '.join(titles)}."] if titles else []


def _software(run: Run, plan: Plan) -> list[str]:
    versions, tried = run.versions, lifecycle.tried(run)
    return [
        f"We used Loquela {versions['loquela']} and scikit-learn {versions['scikit-learn']}, with seed "
        f"{plan.options['seed']}.",
        f"This is one of {tried} runs made on this question."
        if tried > 1
        else "This is the only run made on this question.",
    ]


def table_of_participants(run: Run) -> TableOne | None:
    """None once someone has left the run, since the gap to its stored figures would describe them."""
    if snapshot.departed(run):
        return None
    members = snapshot.members_of(run)
    classes = None
    if not run.config.target:
        classes = {
            pk: run.config.outcome_names[label or 0] for pk, label in members.values_list("participant", "label")
        }
    named = (run.config.target, *run.config.covariates)
    variables: list[Any] = [*table_one.STANDARD, *(each for each in table_one.offered(run.study) if each.name in named)]
    people = run.study.participants.filter(pk__in=members.values("participant"))
    return table_one.build(run.study, people, variables, classes=classes, masked=True)


def characteristics(run: Run) -> list[dict[str, Any]]:
    """By class and site, with small cells masked."""
    cells = run.summary.characteristics
    counted: dict[crosstab.Key, int] = {
        (cell["group"], cell["site"], gender): n for cell in cells for gender, n in cell["genders"].items()
    }
    counts, at_site = crosstab.with_totals(counted, masked=True), Counter[str]()
    for cell in cells:
        at_site[cell["site"]] += sum(cell["genders"].values())
    rows = []
    for cell in cells:
        group, site, age = cell["group"], cell["site"], cell["age"]
        people = counts[group, site, ALL]
        genders = [(gender or "unknown", n) for gender in cell["genders"] if (n := counts[group, site, gender])]
        rows.append(
            {"group": group, "site": site if at_site[site] >= SMALLEST_SHOWN else "A small site", "people": people}
            | {"age": age if people and age and age["people"] >= SMALLEST_SHOWN else None, "genders": genders}
        )
    return rows
