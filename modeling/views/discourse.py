"""Two panels that are loaded into other pages: a discourse run's participants, and a sample's language."""

from collections import Counter
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from features import cache, tasks
from features.extractor import Material
from features.text import speech_graph
from features.text.annotations import PARSE
from features.text.discourse import DISCOURSE_MEASURES, FAMILIES, SENTENCE_COHERENCE
from features.text.tags import CLASSES, describe, narrow_tag
from features.text.transcript import Transcript
from jobs import queue
from jobs.models import Job
from language.annotation import Parse
from modeling import snapshot
from modeling.figures import discourse as figures
from modeling.figures.base import thinned
from modeling.models import Run, Score
from modeling.views.runs import visible
from studies import access as rules
from studies import memo
from studies.access import Access, Right
from studies.models import Participant, Sample
from studies.palette import colour

EXTRACTORS = (DISCOURSE_MEASURES, SENTENCE_COHERENCE)


def people(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(visible(access, in_full=True).filter(auc__isnull=False), pk=pk)
    summary = run.summary["evidence"].get("discourse")
    access.require(summary is not None)
    features = summary["features"]
    by_key = {feature["key"]: feature for feature in features}
    across, up = (by_key.get(request.GET.get(axis, ""), features[n]) for n, axis in enumerate("xy"))
    rows, named, company = _held_out(run, access.participants(Right.ROWS))
    drawn, groups = thinned(rows), []
    for name, position in named:
        own = [row for row in drawn if row["group"] == name]
        x, y = ([row["values"][feature["column"]] for row in own] for feature in (across, up))
        groups.append({"name": name, "colour": colour(position), "codes": [row["code"] for row in own], "x": x, "y": y})
    page = Paginator(rows, 12).get_page(request.GET.get("page"))
    shown = [row | {"x": row["values"][across["column"]], "y": row["values"][up["column"]]} for row in page]
    context = {"access": access, "page": page, "rows": shown, "features": features, "across": across, "up": up}
    context |= {"scatter": figures.two_features(groups, across["name"], up["name"]), "groups": groups}
    return render(request, "modeling/discourse_people.html", context | {"company": company, "drawn": len(drawn)})


@memo.remembered(4)
def _held_out(run: Run, people: QuerySet[Participant]) -> tuple[list[Any], list[tuple[str, int]], list[list[float]]]:
    """Those who still consent, as the first fold that held them out saw them; their groups; and their company."""
    members = snapshot.remaining(run, people).select_related("participant")
    positions = dict(run.study.groups.values_list("name", "position"))
    known = {
        member.number: {"code": member.participant.code, "group": member.details["group"]}
        | {"position": positions.get(member.details["group"], -1)}
        for member in members.only("number", "details", "run", "participant__code")
    }
    scores: Any = Score.objects.filter(member__in=members, fold__role__repeat=0, fold__role__scored=True)
    rows = {}
    for number, notes in scores.order_by("-fold__number").values_list("member__number", "notes"):
        seen = notes["evidence"]["discourse"]
        rows[number] = known[number] | {
            "values": [round(value, 3) if np.isfinite(value) else None for value in seen["values"].tolist()],
            "neighbours": [known[other] | {"cosine": cosine} for other, cosine in seen["neighbours"] if other in known],
        }
    listed = sorted(rows.values(), key=lambda row: row["code"])
    groups = sorted({(row["group"], row["position"]) for row in listed}, key=lambda group: group[::-1])
    return listed, groups, _company(listed, [name for name, _ in groups])


def _company(rows: list[dict[str, Any]], groups: list[str]) -> list[list[float]]:
    """For each group, the share of its people's neighbours who are in each group."""
    pairs = Counter((row["group"], other["group"]) for row in rows for other in row["neighbours"])
    counts = np.array([[pairs[own, other] for other in groups] for own in groups])
    return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).tolist() if pairs else []


def sample_language(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    sample = access.get(access.readable_samples(), pk=pk)
    usable = tasks.usable(access.study.pk, EXTRACTORS).filter(pk=pk).exclude(digest="")
    bases = list(cache.bases(usable))
    context: dict[str, Any] = {"access": access, "sample": sample, "usable": bool(bases)}
    if bases:
        found = [next(cache.values(bases, extractor)) for extractor in (PARSE, *EXTRACTORS)]
        waiting = any(value is None for value in found)
        context |= {"job": _measuring(request, access, sample)} if waiting else _language(request, sample, *found)
    return render(request, "modeling/sample_language.html", context)


def _measuring(request: HttpRequest, access: Access, sample: Sample) -> Job:
    """A failure ends the panel's polling. Loading the page again starts a new job."""
    params: dict[str, Any] = {"samples": [sample.pk], "extractors": [extractor.key for extractor in EXTRACTORS]}
    job = Job.objects.filter(kind="extract", study_id=access.study.pk, parent=None, params=params).order_by("pk").last()
    if job and (job.active or "polling" in request.GET):
        return job
    return queue.enqueue("extract", access.study.pk, **params)


def _language(
    request: HttpRequest, sample: Sample, stored: Any, values: dict[str, Any], cosines: list[float | None]
) -> dict[str, Any]:
    material = Material(sample.language, sample.redacted or "")
    material.parse = parse = Parse(**stored)
    text = Transcript.as_transcribed(material)
    ends = [start + len(word) for start, word in zip(parse.starts, parse.words, strict=True)]
    tokens = [
        {"word": word, "gap": material.text[end:following], "class": word_class}
        | {"tag": describe(narrow_tag(word_class, morphology))}
        for word, end, following, word_class, morphology in zip(
            parse.words, ends, [*parse.starts[1:], len(material.text)], parse.classes, parse.morphology, strict=False
        )
    ]
    sentences = [material.text[parse.starts[text.tokens[s[0]]] : ends[text.tokens[s[-1]]]] for s in text.sentences]
    windows = Paginator(text.words, speech_graph.WINDOW)
    window = windows.get_page(request.GET.get("page"))
    return {
        "tokens": tokens,
        "legend": [(key, CLASSES[key], count) for key, count in Counter(text.classes).most_common() if key in CLASSES],
        "sentences": list(zip(sentences, cosines, strict=True)),
        "coherence": any(cosine is not None for cosine in cosines) and figures.coherence(cosines, sentences),
        "why_no_coherence": values["coherence_1"],
        "window": window,
        "graph": len(text.words) > 1 and figures.speech_graph(list(window)),
        "families": [(family, [(each, values[each.key]) for each in family.measures]) for family in FAMILIES],
    }
