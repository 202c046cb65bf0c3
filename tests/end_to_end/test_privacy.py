"""What a real installation holds on disk and in its servers, and its sign-in as a browser meets it."""

import io
import json
import os
import re
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psycopg
import pytest
import redis
import requests
import soundfile
from playwright.sync_api import expect

from loquela.example.study import table
from tests.accounts.provider import provider
from tests.accounts.test_sign_in import PASSWORD, code
from tests.end_to_end.test_browser import open_tab
from tests.factories import narrative_rows
from tests.processes import free_port, wait_until

pytestmark = pytest.mark.slow
NAME, WORD = "quarrington", "marmalade"
ANALYZE = ("analyze", "pilot", "--method", "tfidf", "--case", "Patient", "--control", "Control", "--set", "repeats=1")


@pytest.fixture
def samples(tmp_path):
    """Synthetic. The first person has the name in their id, their text and their files' names."""
    rows, sound = narrative_rows(), io.BytesIO()
    for row in rows[:3]:
        row |= {"participant": f"{NAME}-7", "text": f"{row['text']}. My name is Tobias Quarrington. I like {WORD}."}
    rows[0]["audio"] = f"{NAME}.wav"
    soundfile.write(sound, np.sin(np.arange(200_000) / 20) / 2, 16_000, format="WAV")
    (tmp_path / f"{NAME}.wav").write_bytes(sound.getvalue())
    (tmp_path / f"{NAME}.csv").write_bytes(table(rows).read())
    return tmp_path / f"{NAME}.csv"


def ingest(loquela, samples, **more):
    return loquela("ingest", "pilot", samples, "--language", "en", "--consent", "analysis", "voice", **more)


def holdings(loquela):
    return json.loads(loquela.python(f"from tests.remains import report; report('{NAME}', '{WORD}')"))


def on_disk(loquela):
    """Every file of the installation, with its name; and what Redis holds."""
    found = b"".join(os.fsencode(path) + path.read_bytes() for path in loquela.home.rglob("*") if path.is_file())
    if url := loquela.environment.get("REDIS_URL"):
        broker = redis.Redis.from_url(url)
        found += b"".join(key + (broker.dump(key) or b"") for key in broker.scan_iter())
    return found


def stored_files(loquela):
    return [path for path in (loquela.home / "files").rglob("*") if path.is_file()]


@pytest.mark.both
def test_a_name_is_never_stored_in_clear_and_erasure_leaves_nothing(loquela, samples):
    server, link = loquela.serve()  # it stays up, so that SQLite's log is not tidied away by a last connection closing
    said = [ingest(loquela, samples, ok=True).stderr, loquela(*ANALYZE).stderr]
    said.append(loquela("member", "pilot", "owner@localhost").stderr)
    browser, study = requests.Session(), f"{link.split('/accounts/')[0]}/studies/pilot"
    browser.get(link)
    search = {"who": f"{NAME}-7", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    assert NAME in browser.post(f"{study}/participants/", search).text
    said += [(measured := loquela("measure", "pilot", "pos")).stdout, measured.stderr]
    before, disk = holdings(loquela), on_disk(loquela).lower()
    assert before["stored"] == {NAME: [], WORD: []}
    assert (NAME.encode() in disk, WORD.encode() in disk) == (False, False)
    assert {"studies.Participant", "studies.Sample", "studies.Recording"} <= set(before["decrypted"][NAME])
    assert {"studies.Sample", "features.CachedValue"} <= set(before["decrypted"][WORD])
    assert len(stored_files(loquela)) == len(before["files"]) == 1
    raw = on_disk(loquela)

    said.append(loquela("withdraw", "pilot", f"{NAME}-7", "--erase").stdout)
    assert "Measures (pos)" in said[-1]
    after, disk = holdings(loquela), on_disk(loquela)
    assert after["stored"] == after["decrypted"] == {NAME: [], WORD: []}
    assert stored_files(loquela) == []
    deleted = [bytes.fromhex(nonce) for nonce in set(before["nonces"]) - set(after["nonces"])]
    assert [nonce for nonce in deleted if nonce in disk] == []
    if "DATABASE_URL" not in loquela.environment:
        assert sum(nonce in raw for nonce in deleted) > 30  # so this search does find what is there
    assert "erased" in ingest(loquela, samples, ok=False).stderr
    assert loquela.python("from studies.models import *; print(Participant.objects.count())") == "23"
    assert "intact" in loquela("audit", "--verify").stdout
    server.send_signal(signal.SIGTERM)
    logs = "".join([*said, *server.communicate(), loquela("audit").stdout]).lower()
    loquela.started.remove(server)
    assert (NAME in logs, WORD in logs) == (False, False)


@pytest.mark.both
def test_the_key_is_rotated_beside_a_running_server_and_worker(loquela, samples):
    ingest(loquela, samples)
    _, link = loquela.serve()
    loquela("member", "pilot", "owner@localhost")
    browser, origin = requests.Session(), link.split("/accounts/")[0]
    browser.get(link)

    def post(path, **data):
        return browser.post(origin + path, data | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

    secret = re.search(r'id="secret">(\w+)', browser.get(f"{origin}/accounts/second-factor/on/").text)[1]
    post("/accounts/second-factor/on/", code=code(secret))
    sample = loquela.python("from studies.models import *; print(Recording.objects.get().sample_id)")
    page = f"/studies/pilot/samples/{sample}/"
    sound, rotating, edits = browser.get(f"{origin}{page}audio/").content, loquela.start("rotate_key"), 0
    while rotating.poll() is None:
        edits += 1
        assert f"Version {edits} of it." in post(f"{page}edit/", text=f"Version {edits} of it.", language="en").text
        assert browser.get(f"{origin}{page}audio/").content == sound
    assert (rotating.returncode, sound[:4]) == (0, b"RIFF")
    assert "less than a day old" in loquela("rotate_key", "--forget-old", ok=False).stderr
    os.utime(loquela.home / "keys" / "keyring.json", (0, 0))
    loquela("rotate_key", "--forget-old")
    assert list(json.loads((loquela.home / "keys" / "keyring.json").read_text())["data_keys"]) == ["2"]
    assert {nonce[:4] for nonce in holdings(loquela)["nonces"]} == {"0002"}  # and everything was read to say so
    assert browser.get(f"{origin}{page}audio/").content == sound
    wait_until(lambda: browser.get(origin + page).text.count(f"Version {edits} of it.") >= 2)
    assert "Studies" in post("/accounts/second-factor/confirm/", code=code(secret, 1)).text


def test_the_database_itself_refuses_to_change_the_audit_trail(loquela):
    loquela("audit")
    if url := loquela.environment.get("DATABASE_URL"):
        database, refusal = psycopg.connect(url, autocommit=True), psycopg.Error
    else:
        database, refusal = sqlite3.connect(loquela.home / "loquela.sqlite3", isolation_level=None), sqlite3.Error
    with closing(database):
        for statement in ("DELETE FROM accounts_auditevent", "UPDATE accounts_auditevent SET action = 'other'"):
            with pytest.raises(refusal, match="append-only"):
                database.execute(statement)


def test_listening_beyond_loopback_requires_a_second_factor(loquela):
    port = free_port()  # its address is on loopback, so only --host can be the cause
    loquela.environment["LOQUELA_URL"] = f"http://127.0.0.1:{port}"
    server = loquela.start("serve", "--port", port, "--host", "0.0.0.0", "--no-worker")
    link = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1\S+/link/\S+", line)))
    assert requests.Session().get(link).url.endswith("/accounts/second-factor/on/")


def test_a_provider_signs_in_only_known_or_invited_addresses_that_it_vouches_for(loquela):
    with provider() as mock:
        loquela.environment |= mock.environment
        origin = loquela.serve()[1].split("/accounts/")[0]
        invitation = loquela.python(
            "from studies import founding; from studies.members import invitations; from accounts.models import User\n"
            "User.objects.for_email('known@example.org')\n"
            "User.objects.create(email='claimed@example.org', address_confirmed=False)\n"
            "study = founding.create_study('Pilot', 'en', None)\n"
            "print(invitations.invite(study, 'new@example.org', ['reviewer'], None, None, ''))"
        )

        def signed_in(name, first="/accounts/login/", **claims):
            mock.claims = {"sub": name, "email": f"{name}@example.org", "email_verified": True} | claims
            browser = requests.Session()
            start = re.search(r'href="(/accounts/oidc/start/[^"]*)"', browser.get(origin + first).text)[1]
            landed = browser.get(origin + start)
            assert landed.status_code == 200
            return "Sign out" in landed.text

        assert not signed_in("known", email_verified=False)
        assert not signed_in("known", aud="another client")
        assert [signed_in(name) for name in ("stranger", "claimed", "new", "known")] == [False, False, False, True]
        assert signed_in("new", first=invitation)


def test_from_enrolment_to_a_certificate_in_the_browser(loquela, samples, page, screenshot, tmp_path):
    ingest(loquela, samples)
    loquela.environment["LOQUELA_SECOND_FACTOR"] = "required"
    link = loquela.serve()[1]
    loquela("member", "pilot", "owner@localhost")
    page.goto(link)
    screenshot("second-factor")
    page.get_by_label("Authenticator code").fill(code(page.locator("#secret").inner_text()))
    page.get_by_role("button", name="Turn it on").click()
    page.get_by_role("link", name="Continue").click()
    page.get_by_role("link", name="Set a password").click()
    screenshot("account")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="pilot").click()

    open_tab(page, "Consent")
    page.get_by_role("link", name="Add a form").click()
    page.get_by_label("Name").fill("Main form")
    page.get_by_label("Analysis", exact=True).check()
    page.get_by_label("Consent lasts for").fill("12")
    page.get_by_role("button", name="Save").click()
    open_tab(page, "Consent")
    page.get_by_role("link", name="Record from a table").click()
    (tmp_path / "consent.csv").write_text(f"id,decision,date,form\n{NAME}-7,given,2020-01-31,Main form\nnobody,no,,\n")
    page.get_by_label("Table").set_input_files(tmp_path / "consent.csv")
    page.get_by_role("button", name="Record").click()
    expect(page.locator(".lead")).to_have_text("1 decision was recorded.")
    screenshot("consent-table")
    open_tab(page, "Consent")
    screenshot("consent")

    page.locator("#people a.code").click()
    page.get_by_text("History").click()
    screenshot("consent-panel")
    who = page.locator("h1").inner_text().split()[-1]
    page.get_by_role("link", name="Erase their data").click()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    page.get_by_label("Type the participant's code").fill(who)
    screenshot("erase")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator(".lead")).to_contain_text(f"participant {who}")
    screenshot("certificate")
    open_tab(page, "Audit")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("The audit trail is intact")).to_be_visible()
    screenshot("audit")


@pytest.mark.both
def test_a_form_that_is_sent_twice_at_once_acts_once(loquela):
    link, browser = loquela.serve()[1], requests.Session()
    address = f"{link.split('/accounts/')[0]}/studies/new/"
    browser.get(link)
    sent = {"name": "Pilot", "language": "en", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    with ThreadPoolExecutor(6) as clicks:
        pages = list(clicks.map(lambda _: requests.post(address, sent, cookies=browser.cookies), range(6)))
    assert {page.url.rpartition("/studies/")[2] for page in pages} == {"pilot/"}
    assert loquela.python("from studies.models import *; print(Study.objects.count())") == "1"


@pytest.mark.both
def test_an_erasure_that_is_killed_after_the_ledger_is_finished_by_the_next_start(loquela, samples):
    ingest(loquela, samples)
    killed = (
        "import os; from django.core.management import call_command; from studies.models import Erasure\n"
        f"Erasure.save = lambda *_: os.kill(os.getpid(), 9); call_command('withdraw', 'pilot', '{NAME}-7', '--erase')"
    )
    loquela("shell", "--command", killed, ok=False)
    assert holdings(loquela)["decrypted"][NAME] != []
    loquela("audit")
    assert (holdings(loquela)["decrypted"], stored_files(loquela)) == ({NAME: [], WORD: []}, [])
