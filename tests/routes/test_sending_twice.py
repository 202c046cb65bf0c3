"""A double click or a resent form acts once, on every route."""

from copy import deepcopy

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.audit import OPERATOR
from modeling.bundles import packing
from modeling.forms.runs import RunForm
from modeling.runs.config import method_for
from studies import access
from studies.members import memberships
from studies.models import Sample
from tests import factories
from tests.modeling.pages.test_form import as_sent
from tests.modeling.test_shared_formats import STORED
from tests.remains import stored_tables
from tests.routes.rules import (
    Rule,
    routes,
)
from tests.routes.world import World, undone

ALWAYS_WRITTEN = {"django_session", "accounts_submission", "studies_revision"}
# Each reading and each download is recorded, since each shows or gives away data.
RECORDS_OF_READING = {"accounts_auditevent", "accounts_audithead", "studies_export", "studies_export_participants"}
PASSWORD = "correct horse battery"


def forms(world):
    """What each form is sent, so that it takes effect."""
    sample, south = Sample.objects.get(pk=world.after["samples"]), world.after["settings"]
    person, groups = sample.participant, world.study.groups.order_by("pk")
    review = {"digest": sample.digest, "kind": "name", "scope": "sample"}
    consent_form = {"name": "Other", "purposes": "analysis", "legal_basis": "consent"}
    run_form = RunForm(
        None, None, access.to(world.users["administrator"], world.study.slug), method_for(world.study, "combined")
    )
    return {
        "account": {"name": "Another name", "current_password": PASSWORD},
        "api_tokens": {"name": "script", "days": 9},
        "new_study": {"name": "Another", "language": "en"},
        "from_bundle": {"bundle": ("bundle.gz", packing.pack(world.study, OPERATOR))},
        "settings": {"name": "Renamed", "language": "en"},
        "export_fields": {"tables_age": "months"},
        "new_part": {"name": "East", "language": "en"},
        "edit_part": {"name": "East", "language": "en"},
        "holdout": {"codes": person.code, "confirm": ""},
        "members": {"email": "another@example.org", "roles": "analyst"},
        "edit_member": {"all_sites": "reviewer"},
        "consent_table": {
            "table": ("c.csv", f"code,date,voice\n{person.code},2024-01-05,no\n{person.code},2024-01-05,yes".encode())
        },
        "new_consent_form": consent_form,
        "revise_consent_form": consent_form,
        "record_consent": {"action": "refused", "purposes": "voice"},
        "erase_participant": {"code": person.code},
        "new_participant": {"site": south, "site_id_text": "new"},
        "edit_participant": {"site": south, "site_id_text": "changed"},
        "new_visit": {"label": "Later"},
        "edit_visit": {"label": "Earlier"},
        "new_sample": {"text": "More.", "language": "en"},
        "edit_sample": {"text": "Other.", "language": "en"},
        "approve_sample": review,
        "decide_span": review | {"start": 0, "end": 2},
        "mark_span": review | {"words": "marmalade"},
        "redaction_lists": {"entries": "walrus", "kind": "name"},
        "imports": {"uploads": ("more.csv", b"participant,site,text\nZ,South,Hello.\n")},
        "new_run": {name: list(v) if isinstance(v, tuple) else v for name, v in as_sent(run_form).items()}
        | {f"group_{g.pk}": n for n, g in enumerate(groups)},
        "remove_feature_table": {},
        "new_model_file": {"intended_use": "For a test."},
        "receive_protocol": {"file": ("model.json", (STORED / "model.json").read_bytes())},
        "received_protocol": {f"group_{group.pk}": group.name for group in groups},
        "new_pool": {"files": ("summary.json", (STORED / "summary.json").read_bytes())},
        "comment": {"text": "Well."},
        "share_run": {"shared": "no"},
        "run_check": {"cancel": ""},
        **{name: {} for name in ("remove_member", "revoke_invitation", "withdraw_participant", "delete_sample")},
        **{name: {} for name in ("undo_import", "cancel_import", "apply_redaction_lists", "remove_listed_term")},
        **{name: {} for name in ("repeat_run", "cancel_run", "predict", "retry_measures", "verify_audit")},
    }


@pytest.mark.slow
def test_every_post_is_safe_to_send_twice(db, client):
    world = World(factories.study("Lantern cohort"))
    user = world.users["administrator"]
    memberships.add(world.study, user, ["analyst"], None, OPERATOR)
    user.set_password(PASSWORD)
    user.save()
    client.force_login(user)
    client.post("/accounts/confirm/", {"password": PASSWORD})
    client.get("/")
    cookies, valid, faults, effective = deepcopy(client.cookies), forms(world), [], set()

    def send(name, address):
        client.cookies = deepcopy(cookies)
        sent = {key: SimpleUploadedFile(*v) if isinstance(v, tuple) else v for key, v in valid.get(name, {}).items()}
        response = client.post(address, sent | {"csrfmiddlewaretoken": "one showing of the form"})
        return (response.status_code, response.get("Location")), stored_tables()

    def changed(before, after):
        return {table for table in after if before[table] != after[table]} - ALWAYS_WRITTEN

    start = stored_tables()
    for name, pattern in routes():
        if name.startswith("api:"):  # a script's second request is meant
            continue
        with undone():
            address = world.address(name, pattern, Rule(set()))
            (answer, once), (again, twice) = send(name, address), send(name, address)
        if changed(start, once) and answer[0] == 302:
            effective.add(name)
        allowed = RECORDS_OF_READING if name not in valid else set()
        if answer != again or changed(once, twice) - allowed:
            faults.append(f"{name}: {answer}, then {again}; {changed(once, twice)}")
    assert not faults, "\n".join(faults)
    assert valid.keys() - effective <= {"run_check"}  # its check has ended, so there is nothing to cancel
