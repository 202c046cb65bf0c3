"""The items of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378, Table 2), and what a run can say to each."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from modeling.evaluation.targets.sentences import listing
from modeling.models import Run, Score
from modeling.records.estimate import in_words
from modeling.results.paper import report
from modeling.results.printout import METRICS
from modeling.runs.config import target_of
from studies.exports.masking import SMALLEST_SHOWN

NOT_APPLICABLE = "Not applicable."


@dataclass(frozen=True)
class Item:
    number: str
    asks: str
    answer: str = ""  # without one, the item is the authors' alone
    left: str = ""  # what the authors must add to the answer


def checklist(run: Run) -> list[Item]:
    said, summary, sites = report.methods(run), run.summary, report.sites_of(run)
    facets, by_site = listing(list(summary.subgroups)), "site" in summary.subgroups

    def joined(*topics: str) -> str:
        return " ".join(filter(None, (said[topic] for topic in topics)))

    return [
        Item("1", "Title: the kind of study, population and outcome"),
        Item("2", "Abstract"),
        Item("3a", "Background: the clinical context, and why a model"),
        Item("3b", "Target population, purpose and intended users"),
        Item("3c", "Known health inequalities"),
        Item("4", "Objectives: development, evaluation or both"),
        Item("5a", "Sources of data, and how representative they are"),
        Item("5b", "Dates of accrual and follow-up"),
        Item("6a", "Setting, and the number and places of centres", f"Centres: {sites}.", "Their setting and places."),
        Item("6b", "Eligibility criteria", said["participants"], "The criteria for recruitment."),
        Item("6c", "Treatments received"),
        Item("7", "Pre-processing and quality checks", said["preparation"], "How texts were transcribed and checked."),
        Item("8a", "The outcome, and how and when it was assessed", said["outcome"], "How it was assessed."),
        Item("8b", "Who assessed the outcome"),
        Item("8c", "Blinding of the outcome's assessment"),
        Item("9a", "Choice and pre-selection of predictors", said["predictors"], "Why this method was chosen."),
        Item(
            "9b", "Definition and measurement of predictors", "See 9a and “Settings”.", "The tasks, and any blinding."
        ),
        Item("9c", "Who assessed the predictors"),
        Item("10", "How the sample size was arrived at"),
        Item("11", "Missing data, and reasons for omitting data", f"{said['missing']} {_exclusions(run)}".strip()),
        Item("12a", "How the data were used and partitioned", said["validation"]),
        Item(
            "12b",
            "Rescaling and transformation of predictors",
            said["scaling"] or "Nothing beyond the method's own weighting.",
        ),
        Item("12c", "Type of model, building steps, tuning and internal validation", f"{said['model']} See also 12a."),
        Item("12d", "Handling of heterogeneity across clusters", _clusters(run, by_site)),
        Item("12e", "Measures and plots of performance", joined("measures", "adjustment", "early", "shortcuts")),
        Item("12f", "Updating that arose from the evaluation", "None. No model was changed after it had been scored."),
        Item(
            "12g", "How predictions were calculated", f"Each by a model fitted without that person. {said['software']}"
        ),
        Item(
            "13", "Methods for class imbalance, and recalibration", joined("imbalance", "threshold") or NOT_APPLICABLE
        ),
        Item(
            "14",
            "Approaches to fairness",
            f"Performance is given by {facets}." if facets else "",
            "Any other approach.",
        ),
        Item(
            "15",
            "The model's output, and its thresholds",
            f"{target_of(run.config).output} {said['threshold']}".strip(),
        ),
        Item("16", "Differences between development and evaluation data", *_differences(run)),
        Item(
            "17",
            "Ethical approval and informed consent",
            "Everyone had consent to analysis on record.",
            "The ethics committee.",
        ),
        Item("18a", "Funding"),
        Item("18b", "Conflicts of interest"),
        Item("18c", "Protocol"),
        Item("18d", "Registration"),
        Item("18e", "Availability of the data"),
        Item(
            "18f",
            "Availability of the code",
            f"Loquela {run.versions['loquela']} is free software.",
            "Where to get it.",
        ),
        Item("19", "Patient and public involvement"),
        Item("20a", "Flow of participants, with and without the outcome", f"See “Who was analysed”. {_scored(run)}"),
        Item(
            "20b", "Characteristics of the participants", "See the table of characteristics.", "Dates and treatments."
        ),
        _comparison_of_sets(run),
        Item("21", "Participants and outcome events in each analysis", f"{_fold_sizes(run)} {_scored(run)}"),
        Item(
            "22",
            "The full model, so that others can predict and evaluate",
            _specification(run),
            "Where others can get the model, and on what terms.",
        ),
        Item("23a", "Performance with intervals, also in subgroups", _performance(run, facets)),
        Item(
            "23b",
            "Heterogeneity in performance across clusters",
            "See “Does it hold for everyone?”." if by_site else "Not examined.",
        ),
        Item("24", "Results of any model updating", _updating(run)),
        Item("25", "Interpretation, including fairness"),
        Item(
            "26",
            "Limitations",
            " ".join(summary.warnings),
            "Their effect on bias and generalisability." if summary.warnings else "",
        ),
        Item("27a", "Handling poor or missing input in use"),
        Item("27b", "What users must do, and their expertise"),
        Item("27c", "Next steps for research"),
    ]


def _exclusions(run: Run) -> str:
    if run.summary.exclusions:
        return "Those who were left out are counted, with the reasons, under “Who was analysed”."
    return "Nobody at the run's sites was left out."


def _clusters(run: Run, by_site: bool) -> str:
    if not by_site:
        return "Not applicable: everyone who was scored came from one site."
    said = "Performance was estimated within each site."
    if run.config.design == "sites":
        said += " Each site was scored by a model of the others."
    if "site" in run.summary.held_equal:
        said += " The main result compares people only within a site."
    return said


def _differences(run: Run) -> tuple[str, str]:
    same = "The restrictions, the outcome and the predictors were defined in the same way for both."
    if run.config.design == "sites":
        return f"Evaluation data came from another site than the development data. {same}", "How the sites differ."
    if run.config.design == "holdout":
        return f"Evaluation data were a fixed set of other people. {same}", "How they were chosen, and how they differ."
    if run.config.design == "stories":
        return "Evaluation data came from other people in the same cohort, telling another story.", ""
    return f"None by design: both were drawn from one cohort. {same}", ""


def _comparison_of_sets(run: Run) -> Item:
    asks = "Evaluation data beside development data"
    if run.config.design == "holdout":
        return Item("20c", asks)
    if run.config.design == "sites":
        return Item("20c", asks, "The characteristics are given for each site.")
    return Item("20c", asks, "Not applicable: everyone served for both, in different folds.")


def _count(people: int) -> str:
    return f"{people:,}" if people >= SMALLEST_SHOWN else f"fewer than {SMALLEST_SHOWN}"


def _scored(run: Run) -> str:
    summary = run.summary
    said = f"{summary.scored:,} people were scored"
    if not summary.classes:
        return f"{said}."
    counts = [f"{_count(each['people'])} in {each['name']}" for each in summary.classes[::-1]]
    return f"{said}: {listing(counts)}."


def _fold_sizes(run: Run) -> str:
    summary, in_class = run.summary, Counter[str]()
    for cell in summary.characteristics:
        in_class[cell["group"]] += sum(cell["genders"].values())
    said = f"Development and tuning drew on {summary.participants:,} people"
    if summary.classes:
        said += f" ({listing([f'{_count(in_class[name])} in {name}' for name in run.config.outcome_names[::-1]])})"
    scores = Score.objects.filter(fold__run=run, fold__role__scored=True)
    sizes = [size for _, size in scores.values_list("fold").annotate(Count("pk"))] or [0]
    held_out = f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
    if summary.folds == 1:
        return f"{said}, less the {held_out} who were held out."
    return f"{said}, in {summary.folds} training folds, each without the {held_out} whom it held out."


def _specification(run: Run) -> str:
    if run.written_models.exclude(digest="").exists():
        return "A model file was written from this run, with which any installation of Loquela can score new people."
    state = "The run is locked, so" if run.locked else "Once the run is locked,"
    return (
        f"This report holds no model, and no model file has been written. {state} Loquela can apply it to new people."
    )


def _performance(run: Run, facets: str) -> str:
    summary = run.summary
    named = {title: summary.metrics[key] for key, (title, _) in METRICS.items() if key in summary.metrics}
    if summary.held_equal:
        named = {f"Adjusted {target_of(run.config).metric}": summary.leading} | named
    said = "; ".join(f"{title} {in_words(each)}" for title, each in named.items() if each["value"] is not None)
    return f"{said}. Subgroups by {facets} are under “Does it hold for everyone?”." if facets else f"{said}."


def _updating(run: Run) -> str:
    if run.version == 1:
        return "Not applicable."
    return f"This is version {run.version}, refitted with the same settings after its cohort changed. See 23a."
