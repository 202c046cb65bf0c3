"""Write a protocol at the lead site, and take one in at another."""

import io
from collections.abc import Sequence
from functools import lru_cache
from typing import IO

from pydantic import ValidationError

from accounts import audit
from accounts.audit import Actor
from features import sets
from loquela.errors import UserError
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.models import ReceivedProtocol
from modeling.bundles.sites import assignment
from modeling.bundles.sites.format import Protocol
from studies.formats.values import fold
from studies.models import Study


def write(
    study: Study,
    by: Actor,
    *,
    case: str = "",
    control: str = "",
    measures: Sequence[str] = (),
    covariates: Sequence[str] = (),
    model: ModelFile | None = None,
    title: str = "",
    notes: str = "",
) -> Protocol:
    """With a model, the classes are the model's."""
    if not measures and not model:
        raise UserError("A protocol needs a set of measures, or a model file, or both.")
    classes = model.card.names if model else [control.strip(), case.strip()]
    if len(classes) != 2 or not all(classes) or fold(classes[0]) == fold(classes[1]):
        raise UserError("A protocol compares cases with controls. Name both, or give a model of two classes.")
    if any(given and fold(given) != fold(name) for given, name in zip((control, case), classes, strict=True)):
        raise UserError(f'The model\'s cases are "{classes[1]}", and its controls "{classes[0]}". Use those names.')
    try:
        protocol = Protocol(
            title=title.strip() or f"{classes[1]} against {classes[0]}, for {study.name}",
            notes=notes.replace("\r", "").strip(),
            classes=classes,
            measures=sorted({sets.named(study.pk, key).key for key in measures}),
            covariates=sorted(set(assignment.covariate_names(study, covariates))),
            model=model,
        )
    except ValidationError as error:
        raise UserError(f"The protocol's {error.errors()[0]['loc'][0]} is too long, or cannot be printed.") from None
    audit.record(by, "protocol.write", study.pk)
    return protocol


def read_either(file: IO[bytes], name: str) -> Protocol:
    """A protocol, or a model file as the protocol that holds nothing else."""
    written = file.read(Protocol.LARGEST + 1)
    if Protocol.kind_of(written) == Protocol.KIND:
        return Protocol.read(io.BytesIO(written), name)
    return Protocol.of_model(ModelFile.read(io.BytesIO(written), name))


def receive(study: Study, protocol: Protocol, by: Actor) -> ReceivedProtocol:
    """Refuses one that this study cannot run. The same file again is the same record."""
    assignment.require_fit(study, protocol)
    defaults = {"title": protocol.title, "content": protocol.written()}
    received, is_new = ReceivedProtocol.objects.get_or_create(study=study, digest=protocol.digest, defaults=defaults)
    if is_new:
        audit.record(by, "protocol.receive", study.pk, received)
    return received


def read(received: ReceivedProtocol) -> Protocol:
    return _read(received.content)


@lru_cache(maxsize=2)
def _read(content: bytes) -> Protocol:
    return Protocol.read(io.BytesIO(content))
