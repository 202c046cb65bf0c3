"""The samples and the set of measures that each tab of the measures page starts from."""

from django.db.models import QuerySet

from features import cache, tasks
from features.extractor import MeasureSet, Source
from features.speech.voice import VOICE
from studies.access import Access, Right
from studies.models import Sample, Study
from studies.storage.page_cache import cached_until_write

_LOOKED_AT = 20  # samples


@cached_until_write(64)
def usual_set(study: Study) -> str:
    """The set that suits most of the study's first samples."""
    samples = Sample.objects.published().filter(participant__study=study).order_by("pk")
    first = list(samples.values_list("pk", "story__word_list", "turns")[:_LOOKED_AT])
    voiced = tasks.usable(study.pk, [VOICE])
    suited = {
        "word-list": sum(bool(is_list) for _, is_list, _ in first),
        "language-sample": sum(any("file" in (turn.get("coding") or {}) for turn in turns) for _, _, turns in first),
        "voice": voiced.filter(pk__in=[pk for pk, _, _ in first], recording__isnull=False).count(),
    }
    return next((key for key, count in suited.items() if 2 * count > len(first)), "discourse")


def samples_for(access: Access, right: Right, measures: MeasureSet) -> QuerySet[Sample]:
    return tasks.usable(access.study.pk, measures.extractors).filter(participant__site__in=access.sites(right))


def why_no_sample(access: Access, measures: MeasureSet) -> str:
    """The true cause, where no sample is left to measure."""
    samples = access.samples(Right.VIEW)
    sources = {extractor.source for extractor in measures.every_extractor}
    if not samples.exists():
        return "The study has no samples yet that you may see. They appear once they are uploaded with consent."
    if sources == {Source.RECORDING} and not samples.filter(recording__isnull=False).exists():
        return "These measures need recordings, and the study has none."
    if Source.RECORDING not in sources and Source.TABLE not in sources and not samples.exclude(digest="").exists():
        return "These measures need transcripts, and the study has none."
    if not samples_for(access, Right.VIEW, measures).exists():
        return f"Nobody outside a holdout has recorded consent for {' and '.join(cache.purposes(measures.extractors))}."
    return "None of the chosen samples suits these measures. Word lists and prose have different ones."


def with_unit(measures: MeasureSet, name: str) -> str:
    unit = measures.unit(name)
    return f"{measures.label(name)} ({unit})" if unit else measures.label(name)
