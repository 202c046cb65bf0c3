import numpy as np
import pytest

from loquela.errors import UserError
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation.balance import matched
from modeling.evaluation.checks import permutation
from modeling.evaluation.designs import DESIGNS, make_folds
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.evidence.by_gender import in_totals
from modeling.fitting.steps import Examples
from tests.modeling import cohorts
from tests.modeling.cohorts import described, labels, numeric_method


def folds_of(cohort, design, **options):
    return make_folds(Plan.of(numeric_method(LOGISTIC), design, **options), cohort)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_family_is_on_both_sides(design):
    cohort = described(labels(0), cv_group=np.repeat(np.arange(36) % 29, 3))  # some span sites, and the fixed split
    for fold in folds_of(cohort, design):
        assert not set(cohort.people.cv_group[fold.training]) & set(cohort.people.cv_group[fold.held_out])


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
        (
            "participants",
            labels(0),
            {"cv_group": np.repeat(np.arange(36) // 12, 3)},
            "too few independent participants",
        ),
        ("sites", labels(0), {"site": ["a"] * 108}, "two or more sites"),
        ("sites", np.repeat([1, 0, 1, 0], [12, 6, 6, 12]), {}, 'site "a" has too few participants in "control"'),
        ("stories", labels(0), {"story": ["one"] * 108}, "two or more stories"),
    ],
)
def test_a_design_that_the_cohort_cannot_support_is_explained(design, y, facts, reason):
    with pytest.raises(UserError, match=reason):
        folds_of(described(y, **facts), design)


def test_labels_are_shuffled_within_sites_and_by_family():
    people = described(labels(0), each=1, cv_group=np.arange(36) // 2).people
    donor = permutation(people, np.random.default_rng(0))
    assert sorted(donor) == list(range(36)) != donor.tolist()
    assert people.site[donor].tolist() == people.site.tolist()
    assert (donor[::2] // 2).tolist() == (donor[1::2] // 2).tolist()


def test_matching_pairs_people_of_one_gender_and_near_ages():
    y = np.array([1, 1, 1, 0, 0, 0, 0])
    facts = {"age": [30, 50, 70, 33, 29, 51, 70], "gender": list("ffffffm"), "site": ["a"] * 7}
    assert np.flatnonzero(matched(described(y, each=1, **facts).people, y)).tolist() == [0, 1, 4, 5]


def test_children_are_matched_more_closely_than_adults():
    y = np.array([1, 1, 0, 0])
    facts = {"age": [4, 8, 5, 9], "gender": ["f"] * 4, "site": ["a"] * 4}
    assert np.flatnonzero(matched(described(y, each=1, **facts).people, y)).tolist() == [1, 3]


def test_a_story_that_mostly_the_cases_told_is_reported():
    y, rng = np.arange(60) % 2, np.random.default_rng(0)
    plan, X = Plan.of(cohorts.numeric_method(LOGISTIC), repeats=1), rng.normal(size=(60, 3))
    told = np.where((y == 1) ^ (np.arange(60) % 15 == 0), "frog", "Cinderella")
    warnings = evaluate(plan, cohorts.numeric(y, X, story=told)).warnings
    assert any(warning.startswith("The choice of stories alone tells") for warning in warnings)
    assert "stories" not in evaluate(plan, cohorts.numeric(y, np.repeat(X, 2, axis=0))).shortcuts


def test_smote_balances_each_language_from_its_own_people():
    y, language = np.repeat([0, 1, 0, 1], [12, 4, 4, 12]), np.repeat(["en", "es"], 16)
    X = np.random.default_rng(0).normal(size=(32, 1)) + 100 * (language == "es")[:, None]
    setup = Plan.of(cohorts.numeric_method(LOGISTIC), balance="smote").setup(0)
    made = Examples.balanced(X, y, described(y, each=1, language=language).samples, setup)
    assert [np.bincount(made.y[abs(made.X[:, 0] - centre) < 5]).tolist() for centre in (0, 100)] == [[12, 12]] * 2


def test_a_few_people_of_another_gender_are_in_no_total_beside_the_genders_shown():
    y = np.arange(30) % 2
    gender = np.array(["female"] * 10 + ["male"] * 19 + ["other"], dtype=object)
    assert np.flatnonzero(~in_totals(gender, y)).tolist() == [29]
    assert in_totals(gender[:29], y[:29]).all()
