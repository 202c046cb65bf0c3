"""A run's top patterns and terms. Whoever may see the run may see them; passages need more.

A word is named by its place in the summary, so an address holds no word and cannot search for one.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling.evidence.personal_terms import TERMS_VIEW
from modeling.evidence.top_patterns import TOP_PATTERNS
from modeling.figures import topic_graph
from modeling.models import Run
from modeling.results import result_page
from modeling.results.explorer import passages, patterns
from modeling.results.explorer.passages import Context
from studies import access as rules
from studies.access import Access, Right


def explore(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = _load(request, study, pk)
    classes, search = result_page.coloured_classes(run), request.GET.get("search", "")
    order = order if (order := request.GET.get("sort", "")) in patterns.ORDERS else "score"
    lists = _lists(access, run)
    genders = sorted({each["gender"] for each in lists} - {""})
    gender = gender if (gender := request.GET.get("gender", "")) in genders else ""
    both = [each for each in lists if each["gender"] == gender]
    context = {
        "access": access,
        "run": run,
        "classes": classes,
        "search": search,
        "genders": genders,
        "gender": gender,
        "columns": [{"listed": each, "entries": patterns.matching(each["patterns"], search, order)} for each in both],
        "graphs": [topic_graph.graph(each, classes) for each in both],
    }
    return render(request, "modeling/patterns/explore.html", context | {"orders": patterns.ORDERS, "order": order})


def detail(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """One pattern's factors, rates, fillers and passages, for the row that was opened."""
    access, run = _load(request, study, pk)
    matching = [
        (each, entry) for each in _lists(access, run) for entry in each["patterns"] if entry["number"] == number
    ]
    access.require(bool(matching))
    (listed, entry), count = matching[0], _count(request, passages.SHOWN_AT_FIRST)
    quotable = access.quotable_samples()
    quoted = passages.of_pattern(run, quotable, entry["name"], listed["label"], listed["gender"], count + 1)
    context = {
        "classes": result_page.coloured_classes(run),
        "listed": listed,
        "entry": entry,
        "passages": quoted[:count],
    }
    return render(request, "modeling/patterns/detail.html", context | _quoting(access, run, [quoted], count))


def term(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """A term of the personal method, in personal sentences and in others."""
    access, run = _load(request, study, pk)
    terms = run.summary.evidence.get(TERMS_VIEW.key, {}).get("terms", [])
    access.require(number < len(terms))
    term, quotable, count = terms[number]["name"], access.quotable_samples(), _count(request, passages.SHOWN_A_TERM)
    sides = []
    lists: list[list[Context]] = []
    for label, each in enumerate(result_page.coloured_classes(run)):
        by_kind = {
            kind: passages.of_term(run, quotable, term, label, count + 1, in_personal=kind == "personal")
            for kind in ("personal", "other")
        }
        lists += by_kind.values()
        sides.append({"class": each, "found": {kind: quoted[:count] for kind, quoted in by_kind.items()}})
    context = {"term": term, "sides": sides[::-1]} | _quoting(access, run, lists, count)
    return render(request, "modeling/evidence/personal_contexts.html", context)


def words(request: HttpRequest, study: str, pk: int, number: int) -> HttpResponse:
    """A word, pair or pattern that differs between the groups, as each group uses it."""
    access, run = _load(request, study, pk)
    evidence = run.summary.evidence
    if "differs" in evidence:
        listed = [(each["kind"], each["feature"]) for each in evidence["differs"]["features"]]
    else:
        listed = [("word", each["name"]) for terms in evidence.get("terms", {}).get("classes", []) for each in terms]
    access.require(number < len(listed) and listed[number][0] in ("word", "pattern"))
    (kind, term), quotable, count = listed[number], access.quotable_samples(), _count(request, passages.SHOWN_AT_FIRST)
    classes = result_page.coloured_classes(run)
    if kind == "pattern":
        lists = [passages.of_pattern(run, quotable, term, label, "", count + 1) for label in range(len(classes))]
    else:
        lists = [passages.of_words(run, quotable, term, label, count + 1) for label in range(len(classes))]
    sides = [{"class": each, "passages": quoted[:count]} for each, quoted in zip(classes, lists, strict=True)]
    context = {"term": term, "sides": sides[::-1]} | _quoting(access, run, lists, count)
    return render(request, "modeling/patterns/words.html", context)


def _load(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run]:
    access = rules.to(request.user, study)
    return access, access.get(Run.objects.visible_to(access).finished(), pk=pk)


def _lists(access: Access, run: Run) -> list[dict[str, Any]]:
    evidence = result_page.evidence_of(run.summary, TOP_PATTERNS.key)
    access.require(evidence is not None)
    assert evidence
    return evidence["lists"]


def _count(request: HttpRequest, at_first: int) -> int:
    asked = request.GET.get("count", "")
    return min(int(asked), passages.MOST_SHOWN) if asked.isdecimal() and len(asked) < 6 else at_first


def _quoting(access: Access, run: Run, lists: list[list[Context]], count: int) -> dict[str, Any]:
    """For passages that were looked up one beyond `count`: which link to their sample, and whether there are more."""
    samples = [context.sample for quoted in lists for context in quoted]
    more = count < passages.MOST_SHOWN and any(len(quoted) > count for quoted in lists)
    return {
        "access": access,
        "linked": set(access.samples(Right.ROWS).filter(pk__in=samples).values_list("pk", flat=True)),
        "more": 4 * count if more else None,
        "why_none": "" if all(lists) else passages.why_none(run, access),
    }
