"""A run's top patterns and terms. Whoever may see the run may see them; passages need more."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from features.text.words import folded
from modeling.evidence.personal_terms import TERMS_VIEW
from modeling.figures import topic_graph
from modeling.models import Run
from modeling.results import passages, result_page
from studies import access as rules
from studies.access import Access

ORDERS: dict[str, tuple[str, Any]] = {
    "score": ("Attention", lambda entry: -entry["score"]),
    "ratio": ("Contrast between groups", lambda entry: (not entry["alone"], -(entry["ratio"] or 0))),
    "cgf": ("Contrast between genders", lambda entry: -entry["cgf"]),
    "uf": ("Share of people", lambda entry: -entry["uf"]),
    "folds": ("Folds", lambda entry: -entry["folds"]),
    "name": ("Alphabet", lambda entry: entry["name"].lstrip("* ")),
}


def explore(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run, lists = _load(request, study, pk)
    classes, search = result_page.coloured_classes(run), request.GET.get("search", "")
    order = order if (order := request.GET.get("sort", "")) in ORDERS else "score"
    sections = []
    for gender, same in groupby(lists, key=lambda listed: listed["gender"]):
        both = list(same)
        matching = [sorted((e for e in each["patterns"] if _has(e, search)), key=ORDERS[order][1]) for each in both]
        columns = [{"listed": each, "entries": entries} for each, entries in zip(both, matching, strict=True)]
        sections.append({"gender": gender, "columns": columns, "graphs": [topic_graph.graph(e, classes) for e in both]})
    context = {"access": access, "run": run, "classes": classes, "sections": sections, "search": search}
    orders = {key: title for key, (title, _) in ORDERS.items()}
    return render(request, "modeling/patterns/explore.html", context | {"orders": orders, "order": order})


def detail(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """One pattern's factors, rates, fillers and passages, for the row that was opened."""
    access, run, lists = _load(request, study, pk)
    matching = [(listed, entry) for listed in lists for entry in listed["patterns"] if entry["number"] == number]
    access.require(bool(matching))
    listed, entry = matching[0]
    quoted = passages.of_pattern(run, access.quotable_samples(), entry["name"], listed["label"], listed["gender"])
    context = {"classes": result_page.coloured_classes(run), "listed": listed, "entry": entry, "passages": quoted}
    return render(request, "modeling/patterns/detail.html", context)


def _load(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run, list[dict[str, Any]]]:
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access).finished(), pk=pk)
    access.require("patterns" in run.summary.evidence)
    return access, run, run.summary.evidence["patterns"]["lists"]


def _has(entry: dict[str, Any], search: str) -> bool:
    """Whether the pattern, as it is or with a usual word in its slot, has words that begin as typed."""
    typed = " ".join(folded(search).split())
    forms = [entry["name"], *(entry["name"].replace("*", filler["word"]) for filler in entry["fillers"])]
    return any(f" {typed}" in f" {form}" for form in forms)


def term(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """The term is named by its place in the summary, so an address holds no word and cannot search for one."""
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access).finished(), pk=pk)
    terms = run.summary.evidence.get(TERMS_VIEW.key, {}).get("terms", [])
    access.require(number < len(terms))
    term, quotable, sides = terms[number]["name"], access.quotable_samples(), []
    for label, each in enumerate(result_page.coloured_classes(run)):
        by_class = {
            kind: passages.of_term(run, quotable, term, label, in_personal=kind == "personal")
            for kind in ("personal", "other")
        }
        sides.append({"class": each, "found": by_class})
    return render(request, "modeling/evidence/personal_contexts.html", {"term": term, "sides": sides[::-1]})
