import pytest

from features.extractor import Material
from features.text import word_list


def measured(text):
    return word_list.measures(Material("en", text))


@pytest.mark.parametrize(
    "text",
    [
        "cat, polar bear, dog, cats",
        "Um, a cat. Polar bear. I forget. Dog, and cats.",
        "cat\npolar bear\ndog\ncat",
        "cat bear uh dog and cat",
    ],
)
def test_items_are_found_however_the_list_is_typed(text):
    row = measured(text)
    assert (row["items"], row["different_items"], row["repetitions"]) == (4, 3, 1)


def test_clusters_follow_meaning_and_spelling():
    ordered = measured("shark, whale, dolphin, cow, sheep, goat, bee, wasp, moth")
    mixed = measured("shark, cow, bee, whale, sheep, wasp, dolphin, goat, moth")
    assert (ordered["semantic_switches"], ordered["semantic_cluster_size"]) == (2, 2)
    assert mixed["semantic_order"] < 0 < ordered["semantic_order"]
    assert mixed["frequency"] == ordered["frequency"]
    letters = measured("pat, pan, pin, plum")
    assert (letters["phonemic_switches"], letters["phonemic_cluster_size"]) == (1, 1)
    assert letters["phonemic_similarity"] == pytest.approx((2 / 3 + 2 / 3 + 1 / 4) / 3)


def test_prose_is_no_list():
    assert "prose" in measured("The boy is on the stool, and he is about to fall, but she does not see it.")["items"]
