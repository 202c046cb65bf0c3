"""Stories that look like verbal fluency tasks, for "Needs attention"."""

from collections.abc import Iterator

from django.urls import reverse

from features.text.dictionary import WORDS
from features.text.lexicon import built_in
from features.text.words import WORD, folded
from studies.access import Access, Right
from studies.attention import MOST_LISTED, Doubts, Item
from studies.models import Sample, Story, Study
from studies.storage.page_cache import cached_until_write

LOOKED_AT = 8  # samples of a story
FEWEST_WORDS = 40
MOST_GRAMMATICAL = 0.1  # of the words; in prose it is about half


def undeclared(access: Access) -> Iterator[Doubts]:
    if access.everywhere(Right.MANAGE):
        stories = _like_lists(access.study)
        yield Doubts(
            "Stories that look like word lists",
            'Prose measures, such as MLU, mean nothing for a list. Tick "A word list" if the story is one.',
            len(stories),
            [Item(each.name, reverse("edit_part", args=[access.study.slug, "story", each.pk])) for each in stories][
                :MOST_LISTED
            ],
        )


@cached_until_write(16)
def _like_lists(study: Study) -> list[Story]:
    return [story for story in study.stories.filter(word_list=False) if _is_like_a_list(story)]


def _is_like_a_list(story: Story) -> bool:
    words = grammatical = 0
    samples = Sample.objects.published().filter(story=story, language__in=built_in()).exclude(digest="").order_by("pk")
    for language, text in samples.values_list("language", "redacted")[:LOOKED_AT]:
        counts = built_in()[language].count(WORD.findall(folded((text or "")[:5000])))
        words += counts.pop(WORDS)
        grammatical += sum(counts.values())
    return words >= FEWEST_WORDS and grammatical < MOST_GRAMMATICAL * words
