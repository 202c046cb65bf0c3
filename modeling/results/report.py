"""A run as a report for a paper: its methods in words, and the TRIPOD+AI checklist."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from features.extractor import Source
from language.catalogue import NAMES
from modeling.evaluation.method import Plan
from modeling.evaluation.targets.sentences import listing
from modeling.methods.combined import DISCOURSE, GRAMMAR, VOICE, WORD_CATEGORIES
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.models import Run, RunParticipant
from modeling.records.config import RunConfig
from modeling.records.estimate import in_words
from modeling.results import result_page
from modeling.runs import lifecycle
from modeling.runs.config import plan_of, target_of
from studies.exports import crosstab
from studies.exports.crosstab import ALL
from studies.exports.masking import SMALLEST_SHOWN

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
    config, summary = run.config, run.summary
    plan, sites = plan_of(config), len({cell["site"] for cell in summary.characteristics})
    plan = replace(plan, multilingual="language" in summary.subgroups)
    seen = RunParticipant.objects.filter(participant__seals=config.seal or 0, exclusion="", run__lt=run.pk).exists()
    options, chosen = plan.options, _chosen(plan)
    outcome = (
        f"The outcome was {config.target}"
        if config.target
        else f"The classes were {listing(config.outcome_names[::-1])}"
    )
    narrowed = _restrictions(run, config, options)
    covariates = listing(["age", "gender", "site", *config.covariates])
    languages = listing([NAMES[code] for code in run.versions if code in NAMES])
    balancing = "SMOTE (Chawla et al., 2002)" if options["balance"] == "smote" else "class weights"
    sources, tried = {extractor.source for extractor in plan.extractors}, lifecycle.tried(run)
    repeated = f", repeated {options['repeats']} times" if options["repeats"] > 1 else ""
    joined = bool(plan.method.blend) and len(plan.candidates) > 1
    normed = listing([c.representation.title for c in plan.candidates if c.representation in _NORMED])
    return {
        "participants": (
            f"We analysed {summary.samples:,} samples from {summary.participants:,} consenting participants "
            f"at {sites} site{('s' if sites > 1 else '')}"
            + (f", restricted to {listing(narrowed)}" if narrowed else "")
            + (", matched on age (within five years and 15%) and gender within site" if config.match else "")
            + "."
        ),
        "outcome": outcome
        + (f', as recorded at the visit "{config.outcome_visit}"' if config.outcome_visit else "")
        + ".",
        "preparation": "Recordings were measured acoustically, and no text was read."
        if sources == {Source.RECORDING}
        else "Identifiers in texts were replaced by surrogates before analysis"
        + (f", and texts ({languages}) were processed with spaCy {run.versions['spacy']}" if languages else "")
        + ".",
        "predictors": f'The method was "{plan.method.title}" [{plan.method.citation}], '
        f"with these representations: {chosen['representations']}."
        + (f" The encoder was {options.get(MODEL.name)}." if EMBEDDING.key in options["representations"] else "")
        + (
            f" What age and gender predict within the training classes was removed from {normed}."
            if normed and not config.target
            else ""
        ),
        "model": (
            f"Models were fitted with {chosen['classifiers']}. "
            + (
                "Each representation had its own, and their scores were joined by non-negative weights. "
                if joined
                else ""
            )
            + f"Every learned step, tuning and {'the weighting' if joined else 'any choice among candidates'} took "
            f"place inside the training fold, on {options['inner_folds']} inner folds of participants"
            + (f"; {covariates} were regressed out there" if options["adjust"] else "")
            + (f"; each {plan.separate} had its own model" if plan.separate != "none" else "")
            + "."
        ),
        "missing": "Missing measures were set to the training fold's mean.",
        "imbalance": ""
        if config.target
        else f"Classes were balanced with {balancing} in the training fold, and scores were calibrated on the inner "
        "folds (Platt, 1999), which also set the threshold at equal priors.",
        "validation": (
            f"Performance was estimated by {_DESIGNS[config.design].format(folds=options['folds'], repeated=repeated)}"
            + (
                (
                    ", sealed only after earlier runs had used some of it"
                    if seen
                    else ", sealed before the settings were chosen"
                )
                if config.seal
                else ""
            )
            + ", keeping relatives and people with a shared text in one fold."
        ),
        "measures": "We report R², mean absolute error and correlation, with 95% bootstrap intervals over participants."
        if config.target
        else _AUC.get(config.design, "AUC was computed within folds and averaged")
        + "; rates come from each person's majority decision. The 95% intervals are over participants"
        + (", and allow for the variance that cross-validation adds" if config.design != "holdout" else "")
        + ".",
        "shortcuts": f"The method was compared with the amount of text, and with {covariates}, alone.",
        "software": f"We used Loquela {run.versions['loquela']} and scikit-learn {run.versions['scikit-learn']}, with "
        f"seed {options['seed']}. This is {f'one of {tried} runs' if tried > 1 else 'the only run'} made on this "
        "question.",
    }


def _restrictions(run: Run, config: RunConfig, options: Mapping[str, Any]) -> list[str]:
    among, stories = run.study.groups.filter(pk__in=config.among), run.study.stories.filter(pk__in=config.stories)
    named = {
        "group": [group.name for group in among],
        "gender": config.genders,
        "language": [NAMES[code] for code in config.languages],
        "task": [f'"{story.name}"' for story in stories],
        "visit": ([f'"{config.visit}"'] if config.visit else []),
    }
    return [
        *map(str, config.conditions),
        *(f"{kind} {' or '.join(names)}" for kind, names in named.items() if names),
        *(["approved texts with consent to sharing"] if options["cohort"] == "bundle" else []),
        *([f"people {options['relatives']} a relative in the study"] if options["relatives"] != "any" else []),
        *([f"the {options['window']} days before an index date"] if options["window"] else []),
    ]


def _chosen(plan: Plan) -> dict[str, str]:
    parts: dict[str, Any] = {
        "representations": [c.representation for c in plan.candidates],
        "classifiers": [c.classifier for c in plan.candidates],
    }
    return {name: listing(list(dict.fromkeys(each.title for each in listed))) for name, listed in parts.items()}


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


def checklist(run: Run) -> list[tuple[int, str, str]]:
    """The 27 topics of TRIPOD+AI (Collins et al., BMJ 2024), each with what the run can say, or "" for the authors."""
    said, summary = methods(run), run.summary
    figures = "; ".join(
        f"{title} {in_words(summary.metrics[key])}"
        for key, (title, _) in result_page.METRICS.items()
        if key in summary.metrics and summary.metrics[key]["value"] is not None
    )
    facets = listing(list(summary.subgroups))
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
        "Model output": target_of(run.config).output,
        "Training against evaluation data": said["validation"],
        "Ethical approval": "",
        "Open science: funding, interests, protocol, registration, data and code": "",
        "Patient and public involvement": "",
        "Participants": "See “Who was analysed” and “Characteristics by group and site”.",
        "Model development": f"{summary.participants:,} participants; {summary.folds} training folds.",
        "Model specification": f"The settings and seed determine every model. {said['software']}",
        "Model performance": f"{figures}.",
        "Model updating": "None." if run.version == 1 else f"Version {run.version}: refitted after its cohort changed.",
        "Interpretation": "",
        "Limitations": " ".join(summary.warnings),
        "Usability in current care": "",
    }
    return [(number, topic, answer) for number, (topic, answer) in enumerate(topics.items(), start=1)]
