import pytest

from tests import factories


@pytest.fixture
def cohort(study):
    """Synthetic: 24 people at three sites, with three one-sentence stories each."""
    factories.upload(study, factories.narrative_rows(8, 1))
    return study


@pytest.fixture
def analyst(client, cohort):
    """Signed in, and an administrator too."""
    client.force_login(user := factories.member(cohort, "analyst", "administrator"))
    return user
