import numpy as np
import pytest

from jobs.refusal import Refusal
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation.balance import matched
from modeling.evaluation.checks import permutation
from modeling.evaluation.designs import DESIGNS, make_folds
from modeling.evaluation.plan import Plan
from tests.modeling.cohorts import described, labels, numeric_method


def folds_of(cohort, design, **options):
    return make_folds(Plan.of(numeric_method(LOGISTIC), design, **options), cohort)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_family_is_on_both_sides(design):
    cohort = described(labels(0), unit=np.repeat(np.arange(36) % 29, 3))  # some span sites, and the fixed split
    for fold in folds_of(cohort, design):
        assert not set(cohort.people.unit[fold.training]) & set(cohort.people.unit[fold.held_out])


def test_each_repeat_holds_everyone_out_once_with_the_classes_spread_evenly():
    y = np.repeat([1, 0], [13, 50])
    folds = folds_of(described(y), "participants", repeats=2)
    for repeat in (folds[:5], folds[5:]):
        assert sorted(np.concatenate([fold.held_out for fold in repeat])) == list(range(63))
        assert sorted(y[fold.held_out].sum() for fold in repeat) == [2, 2, 3, 3, 3]
    assert folds[0].held_out.tolist() != folds[5].held_out.tolist()


def test_leaving_one_out_trains_on_the_same_number_of_each_class_every_time():
    y = np.repeat([1, 0], [6, 15])
    scored = [fold for fold in folds_of(described(y), "leave-one-out") if fold.scored]
    assert (len(scored), {tuple(np.bincount(y[fold.training])) for fold in scored}) == (21, {(14, 5)})


def test_the_stories_design_holds_out_the_story_and_its_tellers():
    cohort = described(labels(0))
    for fold in folds_of(cohort, "stories"):
        training, held_out = fold.tables(cohort.samples)
        assert (set(held_out.story), fold.story in training.story) == ({fold.story}, False)
        assert set(held_out.group) == {""}


@pytest.mark.parametrize(
    ("design", "y", "facts", "reason"),
    [
        (
            "participants",
            np.repeat([1, 0], [4, 20]),
            {},
            'too few participants in "case": 4, where this design needs 5',
        ),
        ("participants", labels(0), {"unit": np.repeat(np.arange(36) // 12, 3)}, "too few independent participants"),
        ("sites", labels(0), {"site": ["a"] * 108}, "two or more sites"),
        ("sites", np.repeat([1, 0, 1, 0], [12, 6, 6, 12]), {}, 'site "a" has too few participants in "control"'),
        ("stories", labels(0), {"story": ["one"] * 108}, "two or more stories"),
    ],
)
def test_a_design_that_the_cohort_cannot_support_is_explained(design, y, facts, reason):
    with pytest.raises(Refusal, match=reason):
        folds_of(described(y, **facts), design)


def test_labels_are_shuffled_within_sites_and_by_family():
    people = described(labels(0), each=1, unit=np.arange(36) // 2).people
    donor = permutation(people, np.random.default_rng(0))
    assert sorted(donor) == list(range(36)) != donor.tolist()
    assert people.site[donor].tolist() == people.site.tolist()
    assert (donor[::2] // 2).tolist() == (donor[1::2] // 2).tolist()


def test_matching_pairs_people_of_one_gender_and_near_ages():
    y = np.array([1, 1, 1, 0, 0, 0, 0])
    facts = {"age": [30, 50, 70, 33, 29, 51, 70], "gender": list("ffffffm"), "site": ["a"] * 7}
    assert np.flatnonzero(matched(described(y, each=1, **facts).people, y)).tolist() == [0, 1, 4, 5]
