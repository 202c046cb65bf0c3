"""A run as a report for a paper: its methods in words, and the TRIPOD+AI checklist."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from features.extractor import Source
from language.catalogue import NAMES
from modeling import presentation, runs
from modeling.evaluation.plan import Plan
from modeling.evaluation.verdict import listing, spoken
from modeling.methods.combined import DISCOURSE, GRAMMAR, VOICE, WORD_CATEGORIES
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.models import Member, Run
from modeling.recipe import Recipe
from studies import crosstab
from studies.crosstab import ALL
from studies.masking import SMALLEST_SHOWN

_NORMED = (GRAMMAR, WORD_CATEGORIES, DISCOURSE, VOICE)
_DESIGNS = {
    "participants": "{folds}-fold cross-validation{repeated}",
    "leave-one-out": "leave-one-out cross-validation, with the same number of each class in every training fold",
    "stories": "{folds}-fold cross-validation in which each story was held out together with the people who told it",
    "sites": "leave-one-site-out cross-validation",
    "holdout": "a fixed holdout set",
}
_AUC = {
    "leave-one-out": "AUC was computed over all folds, from scores standardised on the inner folds",
    "holdout": "AUC was computed on the holdout",
}


def methods(run: Run) -> dict[str, str]:
    """The sentences of a methods paragraph, by topic."""
    recipe, summary = Recipe.load(run.recipe), run.summary
    plan, sites = recipe.plan(), len({cell["site"] for cell in summary["characteristics"]})
    plan = replace(plan, multilingual="language" in summary["subgroups"])
    seen = Member.objects.filter(participant__seals=recipe.seal or 0, exclusion="", run__lt=run.pk).exists()
    options, chosen = plan.options, _chosen(plan)
    outcome = f"The outcome was {recipe.target}" if recipe.target else f"The classes were {listing(recipe.names[::-1])}"
    narrowed = _restrictions(run, recipe, options)
    covariates = listing(["age", "gender", "site", *recipe.covariates])
    languages = listing([NAMES[code] for code in run.versions if code in NAMES])
    balancing = "SMOTE (Chawla et al., 2002)" if options["balance"] == "smote" else "class weights"
    sources, tried = {extractor.source for extractor in plan.extractors}, runs.tried(run)
    repeated = f", repeated {options['repeats']} times" * (options["repeats"] > 1)
    joined = bool(plan.method.blend) and len(plan.candidates) > 1
    normed = listing([c.representation.title for c in plan.candidates if c.representation in _NORMED])
    return {
        "participants": (
            f"We analysed {summary['samples']:,} samples from {summary['participants']:,} consenting participants "
            f"at {sites} site{'s' * (sites > 1)}"
            + f", restricted to {listing(narrowed)}" * bool(narrowed)
            + ", matched on age (within five years and 15%) and gender within site" * recipe.match
            + "."
        ),
        "outcome": outcome + f', as recorded at the visit "{recipe.outcome_visit}"' * bool(recipe.outcome_visit) + ".",
        "preparation": "Recordings were measured acoustically, and no text was read."
        if sources == {Source.RECORDING}
        else "Identifiers in texts were replaced by surrogates before analysis"
        + f", and texts ({languages}) were processed with spaCy {run.versions['spacy']}" * bool(languages)
        + ".",
        "predictors": f'The method was "{plan.method.title}" [{plan.method.citation}], '
        f"with these representations: {chosen['representations']}."
        + f" The encoder was {options.get(MODEL.name)}." * (EMBEDDING.key in options["representations"])
        + f" What age and gender predict within the training classes was removed from {normed}."
        * bool(normed and not recipe.target),
        "model": (
            f"Models were fitted with {chosen['classifiers']}. "
            + "Each representation had its own, and their scores were joined by non-negative weights. " * joined
            + f"Every learned step, tuning and {'the weighting' if joined else 'any choice among candidates'} took "
            f"place inside the training fold, on {options['inner_folds']} inner folds of participants"
            + f"; {covariates} were regressed out there" * options["adjust"]
            + f"; each {plan.separate} had its own model" * (plan.separate != "none")
            + "."
        ),
        "missing": "Missing measures were set to the training fold's mean.",
        "imbalance": ""
        if recipe.target
        else f"Classes were balanced with {balancing} in the training fold, and scores were calibrated on the inner "
        "folds (Platt, 1999), which also set the threshold at equal priors.",
        "validation": (
            f"Performance was estimated by {_DESIGNS[recipe.design].format(folds=options['folds'], repeated=repeated)}"
            + (
                ", sealed only after earlier runs had used some of it"
                if seen
                else ", sealed before the recipe was chosen"
            )
            * bool(recipe.seal)
            + ", keeping relatives and people with a shared text in one fold."
        ),
        "measures": "We report R², mean absolute error and correlation, with 95% bootstrap intervals over participants."
        if recipe.target
        else _AUC.get(recipe.design, "AUC was computed within folds and averaged")
        + "; rates come from each person's majority decision. The 95% intervals are over participants"
        + ", and allow for the variance that cross-validation adds" * (recipe.design != "holdout")
        + ".",
        "shortcuts": f"The method was compared with the amount of text, and with {covariates}, alone.",
        "software": f"We used Loquela {run.versions['loquela']} and scikit-learn {run.versions['scikit-learn']}, with "
        f"seed {options['seed']}. This is {f'one of {tried} runs' if tried > 1 else 'the only run'} made on this "
        "question.",
    }


def _restrictions(run: Run, recipe: Recipe, options: Mapping[str, Any]) -> list[str]:
    among, stories = run.study.groups.filter(pk__in=recipe.among), run.study.stories.filter(pk__in=recipe.stories)
    named = {
        "group": [group.name for group in among],
        "gender": recipe.genders,
        "language": [NAMES[code] for code in recipe.languages],
        "task": [f'"{story.name}"' for story in stories],
        "visit": [f'"{recipe.visit}"'] * bool(recipe.visit),
    }
    return [
        *map(str, recipe.conditions),
        *(f"{kind} {' or '.join(names)}" for kind, names in named.items() if names),
        *["approved texts with consent to sharing"] * (options["cohort"] == "bundle"),
        *[f"people {options['relatives']} a relative in the study"] * (options["relatives"] != "any"),
        *[f"the {options['window']} days before an index date"] * bool(options["window"]),
    ]


def _chosen(plan: Plan) -> dict[str, str]:
    parts: dict[str, Any] = {
        "representations": [c.representation for c in plan.candidates],
        "classifiers": [c.classifier for c in plan.candidates],
    }
    return {name: listing(list(dict.fromkeys(each.title for each in found))) for name, found in parts.items()}


def characteristics(run: Run) -> list[dict[str, Any]]:
    """By class and site, with small cells masked."""
    cells = run.summary["characteristics"]
    counted: dict[crosstab.Key, int] = {
        (cell["class"], cell["site"], gender): n for cell in cells for gender, n in cell["genders"].items()
    }
    counts, at_site = crosstab.with_totals(counted, masked=True), Counter[str]()
    for cell in cells:
        at_site[cell["site"]] += sum(cell["genders"].values())
    return [
        cell
        | {"site": cell["site"] if at_site[cell["site"]] >= SMALLEST_SHOWN else "A small site"}
        | {"people": (people := counts[cell["class"], cell["site"], ALL])}
        | {"age": cell["age"] if people and cell["age"] and cell["age"]["people"] >= SMALLEST_SHOWN else None}
        | {"genders": [(g or "unknown", n) for g in cell["genders"] if (n := counts[cell["class"], cell["site"], g])]}
        for cell in cells
    ]


def checklist(run: Run) -> list[tuple[int, str, str]]:
    """The 27 topics of TRIPOD+AI (Collins et al., BMJ 2024), each with what the run can say, or "" for the authors."""
    said, summary = methods(run), run.summary
    figures = "; ".join(
        f"{each['title']} {spoken(each)}" for each in presentation.metrics(summary) if each["value"] is not None
    )
    facets = listing(list(summary["subgroups"]))
    topics = {
        "Title": "",
        "Abstract": "",
        "Background": "",
        "Objectives": "",
        "Data sources and dates": "",
        "Setting and eligibility": said["participants"],
        "Data preparation": said["preparation"],
        "Outcome": said["outcome"],
        "Predictors": said["predictors"],
        "Sample size": "",
        "Missing data": f"{said['missing']} Exclusions are under “Who was analysed”.",
        "Analytical methods": f"{said['model']} {said['validation']} {said['measures']}",
        "Class imbalance": said["imbalance"] or "Not applicable to a numeric outcome.",
        "Fairness": f"Performance is given by {facets}." if facets else "",
        "Model output": "A predicted score."
        if run.recipe["target"]
        else "A probability for each class, and a decision.",
        "Training against evaluation data": said["validation"],
        "Ethical approval": "",
        "Open science: funding, interests, protocol, registration, data and code": "",
        "Patient and public involvement": "",
        "Participants": "See “Who was analysed” and “Characteristics by group and site”.",
        "Model development": f"{summary['participants']:,} participants; {summary['folds']} training folds.",
        "Model specification": f"The recipe and seed determine every model. {said['software']}",
        "Model performance": f"{figures}.",
        "Model updating": "None." if run.version == 1 else f"Version {run.version}: refitted after its cohort changed.",
        "Interpretation": "",
        "Limitations": " ".join(summary["warnings"]),
        "Usability in current care": "",
    }
    return [(number, topic, answer) for number, (topic, answer) in enumerate(topics.items(), start=1)]
