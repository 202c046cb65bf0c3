"""The top-patterns view. Whoever may see the run may see its patterns; passages need more."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from features.text.words import folded
from modeling import contexts, presentation
from modeling.figures import topic_graph
from modeling.models import Run
from modeling.views.runs import visible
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
    classes, search = presentation.classes_of(run), request.GET.get("search", "")
    order = order if (order := request.GET.get("sort", "")) in ORDERS else "score"
    sections = []
    for gender, same in groupby(lists, key=lambda listed: listed["gender"]):
        both = list(same)
        found = [sorted((e for e in each["patterns"] if _has(e, search)), key=ORDERS[order][1]) for each in both]
        columns = [{"listed": each, "entries": entries} for each, entries in zip(both, found, strict=True)]
        sections.append({"gender": gender, "columns": columns, "graphs": [topic_graph.graph(e, classes) for e in both]})
    context = {"access": access, "run": run, "classes": classes, "sections": sections, "search": search}
    orders = {key: title for key, (title, _) in ORDERS.items()}
    return render(request, "modeling/patterns/explore.html", context | {"orders": orders, "order": order})


def detail(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """One pattern's factors, rates, fillers and passages, for the row that was opened."""
    access, run, lists = _load(request, study, pk)
    found = [(listed, entry) for listed in lists for entry in listed["patterns"] if entry["number"] == number]
    access.require(bool(found))
    listed, entry = found[0]
    passages = contexts.of_pattern(run, access.quotable_samples(), entry["name"], listed["label"], listed["gender"])
    context = {"classes": presentation.classes_of(run), "listed": listed, "entry": entry, "passages": passages}
    return render(request, "modeling/patterns/detail.html", context)


def _load(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run, list[dict[str, Any]]]:
    access = rules.to(request.user, study)
    run = access.get(visible(access).filter(headline__isnull=False), pk=pk)
    access.require("patterns" in run.summary["evidence"])
    return access, run, run.summary["evidence"]["patterns"]["lists"]


def _has(entry: dict[str, Any], search: str) -> bool:
    """Whether the pattern, as it is or with a usual word in its slot, has words that begin as typed."""
    typed = " ".join(folded(search).split())
    forms = [entry["name"], *(entry["name"].replace("*", filler["word"]) for filler in entry["fillers"])]
    return any(f" {typed}" in f" {form}" for form in forms)
