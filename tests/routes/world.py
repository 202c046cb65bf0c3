"""A study that has a record for every route's address."""

import io
import re
from contextlib import contextmanager
from functools import cache

import numpy as np
import soundfile
from django.db import transaction
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import queue, runner
from modeling.bundles.model_files import writing
from modeling.bundles.sites import assignment, pools, protocols, validations
from modeling.bundles.sites.format import Protocol, SiteSummary
from modeling.runs import checks, lifecycle, predictions
from studies import erasure
from studies.members import invitations
from studies.models import Recording, Sample, Transcription
from studies.transcription import applying
from tests import factories
from tests.factories import member
from tests.modeling.test_shared_formats import STORED
from tests.routes.rules import (
    MEMBERS,
    OPTIONS,
    SITES,
    SOUTH,
    SOUTH_ADMINS,
    SOUTH_ROWS,
)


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
