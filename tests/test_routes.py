"""Who may open each page and API route. Every route needs a rule here, and every rule is tried by every visitor."""

import io
import re
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
import soundfile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from accounts.audit import OPERATOR
from jobs import queue, runner
from loquela.api import tokens
from loquela.example import people
from modeling.bundles import packing
from modeling.bundles.model_files import writing
from modeling.bundles.sites import assignment, pools, protocols, validations
from modeling.bundles.sites.format import Protocol, SiteSummary
from modeling.forms.runs import RunForm
from modeling.runs import checks, lifecycle, predictions
from modeling.runs.config import method_for
from studies import access, consent, erasure
from studies.members import invitations, memberships
from studies.models import Recording, Sample, Transcription
from studies.transcription import applying
from tests import factories
from tests.factories import member
from tests.modeling import test_early_pages
from tests.modeling.pages.test_form import as_sent
from tests.modeling.test_shared_formats import STORED
from tests.remains import stored_tables

# The records in the routes' addresses are all the South site's, and the run is shared and spans every site.
HEAD = {"administrator"}  # for all sites, like the analyst and the reviewer
SOUTH_ADMINS = HEAD | {"south administrator"}
SOUTH = SOUTH_ADMINS | {"south contributor"}
ANALYST = {"analyst"}
SOUTH_ROWS = SOUTH | ANALYST
NORTH = {"north, in every role"}
ADMINS, CONTRIBUTORS, ANALYSTS, ROWS = (who | NORTH for who in (SOUTH_ADMINS, SOUTH, ANALYST, SOUTH_ROWS))
MEMBERS = ROWS | {"reviewer"}
USERS = MEMBERS | {"outsider"}
ANYONE = USERS | {"anonymous"}


class Rule(NamedTuple):
    who: set[str]
    method: str = "tfidf"  # of the run in its address
    body: dict | None = None  # the API checks a body's shape before the caller's rights
    only: str = ""  # GET or POST, where two routes share an address


QUESTION = {"method": "tfidf", "case": ["Patient"], "control": ["Control"]}
SITES = dict(zip(people.SITES, ("North", "South", "West"), strict=True))
OPTIONS = {"patterns": {"gender_minimum": 5, "topical_share": 1, "patterns": 200}, "personal": test_early_pages.QUICK}
OF_EVERY_RUN = ("run", "run_person", "api:result", "participant", "sample")  # these are tried with each method
RULES = {
    "health": ANYONE,
    "ready": ANYONE,
    "account": USERS,
    "account_login": ANYONE,
    "account_logout": ANYONE,
    "account_inactive": ANYONE,
    "account_reauthenticate": USERS,
    "account_reset_password": ANYONE,
    "account_reset_password_done": ANYONE,
    "account_reset_password_from_key": ANYONE,
    "account_reset_password_from_key_done": ANYONE,
    "sign_in_by_link": ANYONE,
    "invitation": ANYONE,
    "mfa_index": USERS,
    "mfa_authenticate": USERS,  # and whoever has just given the right password
    "mfa_reauthenticate": USERS,
    "mfa_activate_totp": USERS,
    "mfa_deactivate_totp": set(),  # only those who have a second factor
    "mfa_view_recovery_codes": set(),  # likewise
    "mfa_generate_recovery_codes": USERS,
    "api_tokens": USERS,
    "studies": USERS,
    "new_study": USERS,
    "overview": MEMBERS,
    "settings": HEAD,
    "confirm_withdrawals": HEAD,
    "new_part": HEAD,
    "edit_part": HEAD,
    "merge_names": HEAD,
    "order_visits": HEAD,
    "merge_participant": SOUTH,
    "holdout": HEAD,
    "members": ADMINS,
    "export_fields": HEAD,
    "edit_member": SOUTH_ADMINS,
    "download_certificate": SOUTH_ADMINS,
    "remove_member": SOUTH_ADMINS,
    "revoke_invitation": SOUTH_ADMINS,
    "audit": ADMINS,
    "export_audit": ADMINS,
    "verify_audit": ADMINS,
    "consent": ADMINS,
    "consent_table": ADMINS,
    "consent_form": ADMINS,
    "new_consent_form": HEAD,
    "revise_consent_form": HEAD,
    "record_consent": SOUTH_ADMINS,
    "withdraw_participant": SOUTH_ADMINS,
    "erase_participant": SOUTH_ADMINS,
    "erasure_certificate": SOUTH_ADMINS,
    "own_data": SOUTH_ADMINS,
    "participants": ROWS,
    "participant": SOUTH_ROWS,
    "new_participant": CONTRIBUTORS,
    "edit_participant": SOUTH,
    "new_visit": SOUTH,
    "edit_visit": SOUTH,
    "samples": ROWS,
    "sample": SOUTH_ROWS,
    "new_sample": SOUTH,
    "edit_sample": SOUTH,
    "delete_sample": SOUTH,
    "approve_sample": SOUTH,
    "sample_language": SOUTH,  # its text is not approved
    "recording_audio": SOUTH,
    "transcripts": CONTRIBUTORS,
    "transcribe_all": CONTRIBUTORS,
    "transcript": SOUTH,
    "transcribe": SOUTH,
    "cancel_transcription": SOUTH,
    "transcript_participant": SOUTH,
    "finish_transcript": SOUTH,
    "download_transcript": SOUTH,
    "transcript_lines": SOUTH,
    "save_transcript": SOUTH,
    "transcript_sound": SOUTH,
    "api:transcribe_all": CONTRIBUTORS,
    "api:transcribe": Rule(SOUTH, body={"speakers": 2}, only="POST"),
    "api:transcript": Rule(SOUTH, only="GET"),
    "api:choose_participant": Rule(SOUTH, body={"speaker": "Speaker 1"}),
    "api:download_transcript": SOUTH,
    "imports": CONTRIBUTORS,
    "attention": CONTRIBUTORS,
    "import": SOUTH,
    "cancel_import": SOUTH,
    "jobs": ROWS,
    "notices": MEMBERS,
    "measures": MEMBERS,
    "measures_progress": MEMBERS,
    "retry_measures": MEMBERS,
    "measure_reference": MEMBERS,
    "download_differences": MEMBERS,
    "download_measures": ADMINS | ANALYST,
    "runs": MEMBERS,
    "latest_runs": MEMBERS,
    "compare_runs": MEMBERS,
    "run_series": MEMBERS,
    "new_run": ANALYSTS,
    "run": MEMBERS,
    "report": MEMBERS,
    "comment": MEMBERS,
    "predictive_values": MEMBERS,
    "run_check": MEMBERS,
    "cancel_run": ANALYST,
    "share_run": ANALYST,
    "repeat_run": ANALYST,
    "rename_run": ANALYST,
    "archive_run": ANALYST,
    "dismiss_notices": MEMBERS,
    "lock_run": ANALYST,
    "open_holdout": ANALYST,
    "run_people": ANALYST,
    "run_person": ANALYST,
    "predict": ANALYST,
    "prediction": ANALYST,
    "discourse_people": Rule(ANALYST, "discourse"),
    "run_patterns": Rule(MEMBERS, "patterns"),
    "run_pattern": Rule(MEMBERS, "patterns"),
    "term_contexts": Rule(MEMBERS, "personal"),
    "run_words": MEMBERS,
    "run_timelines": Rule(ANALYST, "personal"),
    "run_timeline": Rule(ANALYST, "personal"),
    "measures_further": ROWS,
    "measures_norms": ROWS,
    "upload_norms": HEAD | ANALYST,
    "participant_profile": SOUTH_ROWS,
    "table_one": ROWS,
    "download_table_one": ADMINS | ANALYST,
    "download_scores": ANALYST,
    "bundle": HEAD,
    "downloads": ROWS,
    "download_ids": CONTRIBUTORS,
    "download_predictions": ANALYST,
    "feature_tables": CONTRIBUTORS,
    "remove_feature_table": HEAD,
    "sharing": ANALYSTS | HEAD,
    **dict.fromkeys(("new_model_file", "model_file", "api:write_model", "api:follow_model", "api:export_model"), HEAD),
    **dict.fromkeys(("new_protocol", "receive_protocol", "received_protocol", "api:write_protocol"), ANALYSTS),
    **dict.fromkeys(("validation", "download_summary", "download_validation_scores"), ANALYST),
    **dict.fromkeys(("api:follow_validation", "api:export_summary", "api:export_validation_scores"), ANALYST),
    **dict.fromkeys(("new_pool", "pool", "pool_report"), ANALYSTS),
    **dict.fromkeys(("api:export_folds", "api:share_run", "api:start_check", "api:start_prediction"), ANALYST),
    **dict.fromkeys(("api:follow_prediction", "api:export_predictions"), ANALYST),
    "api:start_validation": Rule(ANALYSTS, body={"files": SimpleUploadedFile("model.json", b"")}),
    "api:pool": Rule(USERS, body={"files": SimpleUploadedFile("summary.json", b"")}),
    "api:export_report": MEMBERS,
    "api:export_bundle": HEAD,
    "api:list_measure_sets": MEMBERS,
    "api:export_measures": ADMINS | ANALYST,
    "api:export_ids": CONTRIBUTORS,
    "api:upload_features": Rule(CONTRIBUTORS, body={"table": SimpleUploadedFile("table.csv", b"")}),
    "api:remove_features": set(),  # it takes only DELETE, which tests/site/test_statisticians.py tries
    "from_bundle": USERS,
    "sample_recording": SOUTH_ROWS,
    "review": CONTRIBUTORS,
    "review_sample": SOUTH,
    "decide_span": SOUTH,
    "mark_span": SOUTH,
    "redaction_lists": HEAD,
    "apply_redaction_lists": HEAD,
    "remove_listed_term": HEAD,
    "undo_import": SOUTH,
    "import_template": CONTRIBUTORS,
    "api:api-root": set(),
    "api:openapi-json": ANYONE,
    "api:openapi-view": ANYONE,
    "api:list_methods": USERS,
    "api:list_studies": USERS,
    "api:list_participants": ROWS,
    "api:record_consent": Rule(SOUTH_ADMINS, body={"action": "withdrawn", "purposes": ["voice"]}),
    "api:upload": Rule(CONTRIBUTORS, body={"files": SimpleUploadedFile("table.csv", b"")}),
    "api:follow_import": {"south contributor"},  # who uploaded it
    "api:list_runs": Rule(MEMBERS, only="GET"),
    "api:start_run": Rule(ANALYSTS, body=QUESTION, only="POST"),
    "api:follow_run": MEMBERS,
    "api:result": MEMBERS,
    "api:cancel_run": ANALYST,
    "api:export_scores": ANALYST,
    "api:record_consent_table": Rule(ADMINS, body={"table": SimpleUploadedFile("table.csv", b"")}),
}


def rule_of(name):
    return RULES[name] if isinstance(RULES[name], Rule) else Rule(RULES[name])


def routes(patterns=None, prefix="", namespace=""):
    """Each route's name and its whole pattern."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            inner = f"{each.namespace}:" if each.namespace else namespace
            yield from routes(each.url_patterns, f"{prefix}{each.pattern}", inner)
        else:
            yield f"{namespace}{each.name}", f"{prefix}{each.pattern}"


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {name for name, _ in routes()} ^ set(RULES) == set()


class World:
    """A study of synthetic people, with things planted at the South site that only some may see."""

    def __init__(self, study):
        self.study = study
        rows = [row | {"site": SITES[row["site"]]} for row in factories.narrative_rows()]
        southern = list(dict.fromkeys(row["participant"] for row in rows if row["site"] == "South"))
        plants = dict(zip(southern, ("marmalade", "trombone", "porcupine", "lighthouse"), strict=False))
        for row in rows:
            row["text"] += ". Honestly I cannot see my picture." * (row["group"] == "Patient")
            if word := plants.get(row["participant"]):
                row["text"] += f" and the {word} of Zebulon Quarrington"
                row |= {"participant": f"MRN-{word}-id", "family": f"{word}-kin", "name": "Zebulon Quarrington"}
        timed = [row | {"order": number} for number, row in enumerate(rows)]
        batch = factories.upload(study, timed, name="quarrington.csv", consent=["analysis", "voice", "sharing"])
        south = study.sites.get(name="South")
        study.imports.update(site=south, options=batch.options | {"sites": [south.pk]})
        person, approved, withdrawn, erased = (
            next(each for each in study.participants.all() if word in each.local_id) for word in plants.values()
        )
        Sample.objects.exclude(participant=person).update(review="approved")
        certificate = erasure.erase(erased, OPERATOR)
        self.run = cache(self._run)
        run, sample = self.run("tfidf"), person.samples.order_by("pk").first()
        self.users = {
            "administrator": member(study, "administrator"),
            "south administrator": member(study, "administrator", site="South"),
            "south contributor": member(study, "contributor", site="South"),
            "analyst": member(study, "analyst"),
            "reviewer": member(study, "reviewer"),
            "north, in every role": member(study, "administrator", "contributor", "analyst", "reviewer", site="North"),
            "outsider": member(factories.study("Other"), "administrator", "analyst"),
        }
        study.imports.update(user=self.users["south contributor"])
        checks.start(run, "optimism", OPERATOR)
        runner.work()
        predictions.lock(run, OPERATOR)
        run.refresh_from_db()
        prediction = predictions.start(run, None, OPERATOR)
        measuring = queue.enqueue("measure", study.pk, measures="discourse")
        runner.work()
        shared = _shared_records(run)
        _record(sample)
        invitations.invite(study, "invited@example.org", ["reviewer"], south, OPERATOR, "")
        self.withdrawn = withdrawn
        self.values = {"study": study.slug, "code": person.code, "kind": "site", "token": "spent", "uidb36": "0"}
        # Any other part of an address is found by the word before it.
        self.after = {
            "samples": sample.pk,
            "review": sample.pk,
            "lists": study.listed_terms.create(text="Cinderella").pk,
            "visits": sample.visit_id,
            "imports": batch.pk,
            "settings": south.pk,
            "members": self.users["south contributor"].pk,
            "invitations": study.invitations.get().pk,
            "forms": study.consent_forms.create(name="Main", purposes=["analysis"]).pk,
            "erasures": certificate.pk,
            "progress": measuring.pk,
            "predictions": prediction.pk,
            "checks": "optimism",
            "series": "all",
            "by": "sites",
            "patterns": 0,
            "terms": 0,
            "words": 0,
            "key": "spent",
            **shared,
        }
        codes = study.participants.filter(site=south).values_list("code", flat=True)
        self.secrets = {
            **dict.fromkeys(codes, SOUTH_ROWS),
            **dict.fromkeys(("quarrington", "zebulon", "mrn-", "-kin", "marmalade", "porcupine"), SOUTH),
            withdrawn.code: SOUTH,
            approved.local_id: SOUTH,
            "trombone": SOUTH_ROWS,
            "lighthouse": set(),
            "invited@example.org": SOUTH_ADMINS,
            study.name: MEMBERS,
        }

    def _run(self, method):
        run = factories.run(self.study, method=method, options=OPTIONS.get(method))
        lifecycle.share(run, True, OPERATOR)
        self.study.runs.update(series="all")
        return run

    def address(self, name, pattern, rule):
        arguments = {}
        for found in re.finditer(r"<(?:\w+:)?(\w+)>", pattern):
            before = re.findall(r"(?:^|/)([a-z-]+)(?=/)", pattern[: found.start()])[-1]
            known = self.values.get(found[1], self.after.get(before))
            assert known is not None or before == "runs", f'{name}: give World.after a record for "{before}"'
            arguments[found[1]] = self.run(rule.method).pk if known is None else known
        return reverse(name, kwargs=arguments)


def _shared_records(run):
    """A model file, which another installation's has been tried beside, and what follows from it."""
    study, written = run.study, writing.start(run, OPERATOR)
    received = protocols.receive(study, Protocol.open(STORED / "protocol.json"), OPERATOR)
    chosen = assignment.of(study, protocols.read(received), assignment.AssignmentRequest(), study.sites.all())
    validation = validations.start(received, chosen, OPERATOR)
    runner.work()
    return {
        "models": written.pk,
        "protocols": received.pk,
        "validations": validation.pk,
        "pools": pools.add(study, [("", SiteSummary.open(STORED / "summary.json"))], OPERATOR).pk,
        "features": study.feature_tables.create(name="liwc").pk,
        "measures": "discourse",
    }


def _record(sample):
    sound = io.BytesIO()
    soundfile.write(sound, np.sin(np.arange(16_000) / 20), 16_000, format="WAV")
    recording = Recording(sample=sample, name="quarrington.wav", digest="0" * 64)
    recording.write(io.BytesIO(sound.getvalue()))
    recording.save()
    lines = [{"id": "a", "speaker": 0, "words": [["Quarrington", 0.0, 1.0, 1.0, ""]]}]
    state = {"state": "waiting", "language": "en", "seconds": 1, "text_hash": applying.text_hash(sample.original)}
    Transcription.objects.create(recording=recording, lines=lines, **state)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def credentials(user):
    if user is None:
        return {}
    client = Client()
    client.force_login(user)
    cookie = f"sessionid={client.cookies['sessionid'].value}"
    return {"Cookie": cookie, "Authorization": f"Bearer {tokens.issue(user, 'test', 1)}"}


def attempts(client, headers, address, rule):
    """Whether each way of asking got in, and what came back. Nothing that it changes is kept."""
    as_json = {"content_type": "application/json"} if rule.body and not {"files", "table"} & set(rule.body) else {}
    for send, more in ((client.get, {}), (client.post, {"data": rule.body, **as_json})):
        if rule.only not in ("", send.__name__.upper()):
            continue
        client.cookies.clear()
        with undone():
            response = send(address, headers=headers, **more)
            content = b"".join(response) if response.streaming else response.content
        assert response.status_code not in (422, 500), (address, content)
        turned_away = response.status_code in (401, 404, 405) or "/login/" in response.get("Location", "")
        answer = f"{response.headers}{content[:1_000_000].decode(errors='replace')}"
        yield not turned_away, answer.replace(address, "").lower()


@pytest.mark.slow
@pytest.mark.parametrize("method", sorted({rule_of(name).method for name in RULES}))
def test_each_route_admits_whom_its_rule_names_and_leaks_nothing(db, client, method):
    world = World(factories.study("Lantern cohort"))
    rules = {name: rule_of(name) for name in RULES if name in OF_EVERY_RUN or rule_of(name).method == method}
    rules = {name: rule._replace(method=method) for name, rule in rules.items()}
    addresses = {name: world.address(name, pattern, rules[name]) for name, pattern in routes() if name in rules}
    consent.withdraw(world.withdrawn, OPERATOR)  # after the runs, which still hold their scores
    visitors = {visitor: credentials(world.users.get(visitor)) for visitor in ANYONE}
    faults, seen = [], set()
    for name, address in addresses.items():
        for visitor, headers in visitors.items():
            admitted, pages = zip(*attempts(client, headers, address, rules[name]), strict=True)
            if any(admitted) != (visitor in rules[name].who):
                faults.append(f"{name} {'admits' if any(admitted) else 'refuses'} {visitor}")
            shown = {secret for secret in world.secrets if any(secret.lower() in page for page in pages)}
            faults += [f"{name} shows {each} to {visitor}" for each in shown if visitor not in world.secrets[each]]
            seen |= shown
    assert not faults, "\n".join(faults)
    assert {"quarrington", "mrn-", "-kin", "marmalade", world.study.name} <= seen  # so the search can find them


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
