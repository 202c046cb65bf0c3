from datetime import UTC, datetime

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from loquela.api import tokens
from modeling.runs import lifecycle
from studies import consent, erasure
from studies.consent import holds
from studies.models.consent import LedgerEntry
from studies.trail import sentences
from tests import factories
from tests.factories import member

TABLE = "participant,group,text\n1,Patient,Hello there.\n2,Control,Good morning.\n"
NOTICE = "restored from a backup of 5 March 2026"


@pytest.fixture
def held(study):
    factories.upload(study, TABLE)
    config = factories.config(study)
    holds.place(datetime(2026, 3, 5, 12, tzinfo=UTC))
    return config


def test_nobody_is_analysed_or_shown_to_an_analyst_during_a_hold(client, study, held):
    with pytest.raises(holds.OnHold, match=NOTICE):
        lifecycle.start(study, held, OPERATOR)
    client.force_login(analyst := member(study, "analyst"))
    for name in ("overview", "participants", "measures", "new_run"):
        assert NOTICE in client.get(reverse(name, args=["pilot"])).text
    bearer = {"Authorization": f"Bearer {tokens.issue(analyst, 'script', 1)}"}
    assert NOTICE in client.get("/api/studies/pilot/participants", headers=bearer).json()["detail"]
    assert client.post(reverse("confirm_withdrawals", args=["pilot"]), {"recorded": "on"}).status_code == 404


def test_an_administrator_records_the_withdrawals_and_then_confirms(client, study, held):
    client.force_login(member(study, "administrator"))
    person, confirm = study.participants.first(), reverse("confirm_withdrawals", args=["pilot"])
    assert confirm in client.get(study.get_absolute_url()).text
    for address in (person.get_absolute_url(), reverse("participants", args=["pilot"]), "/studies/pilot/consent/"):
        assert NOTICE not in client.get(address).text
    client.post(reverse("withdraw_participant", args=["pilot", person.code]))
    assert NOTICE in client.post(confirm, follow=True).text  # the box was not ticked
    for _ in range(2):
        assert NOTICE not in client.post(confirm, {"recorded": "on"}, follow=True).text
    assert consent.permitted(study).count() == 1
    assert sentences.describe(AuditEvent.objects.filter(action="restore.confirm")) == [
        "Confirmed that every withdrawal and erasure since 5 March 2026 is recorded."
    ]


def test_the_ledgers_file_and_its_copy_each_make_up_for_the_other(study, settings):
    factories.upload(study, TABLE)
    consent.withdraw(person := study.participants.first(), OPERATOR)
    (settings.KEYS / "ledger.jsonl").unlink()
    erasure.replay_ledger()
    LedgerEntry.objects.all().delete()
    person.consent_events.filter(action="withdrawn").delete()
    assert erasure.replay_ledger() == 1
    assert (LedgerEntry.objects.count(), consent.permitted(study).count()) == (1, 1)
