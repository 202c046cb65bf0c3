"""The language panel on a sample's page."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from features import cache, tasks
from features.extractor import Material
from features.text.annotations import PARSE
from features.text.discourse import speech_graph
from features.text.discourse.measures import DISCOURSE_MEASURES, FAMILIES, SENTENCE_COHERENCE
from features.text.discourse.transcript import Transcript
from features.text.tags import CLASSES, describe, narrow_tag
from language.annotation import Parse
from modeling.figures import discourse as figures
from studies import access as rules
from studies.access import Right
from studies.models import Sample

EXTRACTORS = (DISCOURSE_MEASURES, SENTENCE_COHERENCE)


def panel(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    sample = access.get(access.readable_samples(), pk=pk)
    usable = tasks.usable(access.study.pk, EXTRACTORS).filter(pk=pk).exclude(digest="")
    bases = list(cache.bases(usable))
    context: dict[str, Any] = {"access": access, "sample": sample, "usable": bool(bases)}
    if bases:
        cached = [next(cache.values(bases, extractor)) for extractor in (PARSE, *EXTRACTORS)]
        if any(value is None for value in cached):
            context["job"] = tasks.job_for(access.study.pk, pk, EXTRACTORS, waiting="waiting" in request.GET)
        else:
            context |= _language(request, sample, *cached)
    return render(request, "modeling/sample_language.html", context)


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
