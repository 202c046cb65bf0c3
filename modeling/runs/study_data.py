"""What kind of data a study holds, from which methods take their defaults."""

from django.db.models import Count, Sum

from modeling.evaluation.method import StudyData
from studies import consent
from studies.models import Purpose, Sample, Study
from studies.storage.page_cache import cached_until_write

LEAST_HEARD = 0.25  # of the participants, for the voice to be a part by default
TIMELINE = 12  # samples a person, beyond which they are posts and not tasks
TURNS_LOOKED_AT = 50  # samples from each end of the study, since turns are encrypted


@cached_until_write(16)
def of(study: Study) -> StudyData:
    people = consent.permitted(study)
    samples = Sample.objects.published().filter(participant__in=people)
    heard = consent.permitted(study, Purpose.ANALYSIS, Purpose.VOICE).filter(samples__recording__fault="")
    texts = samples.exclude(digest="")
    lists = set(study.stories.filter(word_list=True).values_list("pk", flat=True))
    cells = list(texts.order_by().values_list("language", "story").annotate(Count("pk"), Sum("words")))
    words: dict[str, int] = {}
    for language, _, _, total in cells:
        words[language] = words.get(language, 0) + total
    ends = (texts.order_by(order).values_list("turns", flat=True)[:TURNS_LOOKED_AT] for order in ("pk", "-pk"))
    turns = [turn for end in ends for own in end for turn in own]
    size = people.count()
    return StudyData(
        languages=frozenset(words),
        recordings=heard.distinct().count() > (LEAST_HEARD * size if words else 0),
        prose=any(story not in lists for _, story, _, _ in cells),
        word_lists=any(story in lists for _, story, _, _ in cells),
        timelines=sum(count for _, _, count, _ in cells) > TIMELINE * size,
        turns=any(not turn["own"] or turn.get("start") is not None for turn in turns),
        dialogues=any(not turn["own"] for turn in turns),
        words=words,
    )
