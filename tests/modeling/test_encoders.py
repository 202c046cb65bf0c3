"""Only the operator decides which encoders exist. No model is loaded here."""

import io
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from accounts.audit import OPERATOR
from language import encoder
from loquela.api import tokens
from loquela.errors import UserError
from modeling.bundles import packing, unpacking
from modeling.management.commands import analyze
from studies.models import Sample
from tests import factories

QUESTION = {"method": "encoder", "case": ["Patient"], "control": ["Control"]}


@pytest.fixture
def cohort(study):
    factories.upload(study, factories.narrative_rows(4, 2), consent=("analysis", "sharing"))
    return study


def started(study):
    return [run.config.options["encoder"] for run in study.runs.order_by("pk")]


def test_the_form_takes_only_the_operators_encoders(client, cohort, settings, tmp_path):
    settings.ENCODERS = [str(tmp_path / "First"), str(tmp_path / "Second")]
    client.force_login(factories.member(cohort, "analyst"))
    address = reverse("new_run", args=[cohort.slug]) + "?method=encoder"
    data = {field.name: field.value() for field in client.get(address).context["form"] if field.value() is not None}
    client.post(address, data)
    for name in (str(tmp_path), encoder.DEFAULT, settings.ENCODERS[1]):
        client.post(address, data | {"set_encoder": name})
    assert started(cohort) == settings.ENCODERS


def test_the_api_takes_only_the_default_encoder_unless_the_operator_lists_others(client, cohort, tmp_path):
    headers = {"Authorization": f"Bearer {tokens.issue(factories.member(cohort, 'analyst'), 'test', 1)}"}
    for name in (str(tmp_path), encoder.DEFAULT):
        question = QUESTION | {"settings": {"encoder": name}}
        client.post("/api/studies/pilot/runs", question, "application/json", headers=headers)
    assert started(cohort) == [encoder.DEFAULT]
    listed = {method["key"]: method["settings"] for method in client.get("/api/methods", headers=headers).json()}
    assert listed["encoder"]["encoder"]["choices"] == [encoder.DEFAULT]


def test_the_command_line_may_name_any_encoder(cohort, monkeypatch, tmp_path):
    def stop(*_):
        raise UserError("Queued.")

    monkeypatch.setattr(analyze.Command, "wait", stop)
    monkeypatch.setattr(analyze.Command, "migrates", False)
    arguments = ["--method=encoder", "--case=Patient", "--control=Control", f"--set=encoder={tmp_path}"]
    with pytest.raises(CommandError, match="Queued"):
        call_command("analyze", cohort.slug, *arguments)
    assert started(cohort) == [str(tmp_path)]


def test_a_bundle_names_no_unused_encoder_and_cannot_bring_its_own(cohort, tmp_path):
    Sample.objects.update(review=Sample.Review.APPROVED)
    factories.run(
        cohort, method="patterns", options={"representations": "ngrams", "encoder": str(tmp_path), "cohort": "bundle"}
    )
    bundle = unpacking.read(io.BytesIO(packing.pack(cohort, OPERATOR)))
    (shared,) = bundle.runs
    assert "encoder" not in shared.question.settings
    shared.question = replace(shared.question, method="encoder", settings={"encoder": str(tmp_path)})
    with pytest.raises(UserError, match="is not a choice for encoder"):
        unpacking.unpack(bundle, OPERATOR)
