"""What a model depends on besides its weights, and whether this installation has it."""

from collections.abc import Iterable
from importlib import metadata

from django.db.models import QuerySet

from features import tasks
from features.extractor import Source
from jobs.attempt import Next
from language import fetch
from loquela.errors import UserError
from modeling.bundles.model_files.format import ModelFile, Needs
from modeling.evaluation.method import Plan
from modeling.methods.table import TABLE_NAME
from studies.models import Sample

TEXTUAL = (Source.TEXT, Source.TOKENS, Source.PARSE)
OTHER_VERSIONS = "The model was trained with other versions, so its features may differ at this site"


def of(plan: Plan, languages: Iterable[str]) -> Needs:
    spoken = sorted(set(languages))
    versions = {name: metadata.version(name) for name in ("loquela", "spacy")}
    for extractor in plan.extractors:
        if extractor.source is not Source.TABLE:
            versions[f"extractor {extractor.key}"] = str(extractor.version)
        for code in spoken:
            if extractor.source in (Source.TOKENS, Source.PARSE):
                versions[f"pipeline {code}"] = fetch.version(code)
            if extractor.model_version:
                versions[f"model {extractor.key} {code}"] = extractor.model_version(code)
    reads_text = any(extractor.source in TEXTUAL for extractor in plan.extractors)
    return Needs(languages=spoken if reads_text else [], versions=versions)


def prepare(study_id: int, samples: QuerySet[Sample], plan: Plan) -> Next | None:
    """What must be computed of these samples, each as far as its participant consents."""
    of_sound = [extractor for extractor in plan.extractors if extractor.source is Source.RECORDING]
    for extractors in ([each for each in plan.extractors if each not in of_sound], of_sound):
        if extractors and (following := tasks.prepare(samples & tasks.usable(study_id, extractors), extractors)):
            return following
    return None


def differences(file: ModelFile, plan: Plan, languages: Iterable[str]) -> list[str]:
    """A warning if the features may not be computed as they were in training."""
    here = of(plan, languages).versions
    other = [
        f"{name} ({version} there, {here[name]} here)"
        for name, version in file.needs.versions.items()
        if name != "loquela" and here.get(name, version) != version
    ]
    if not other:
        return []
    return [f"{OTHER_VERSIONS}: {'; '.join(other[:8])}."]


def require_columns(file: ModelFile, plan: Plan, columns: Iterable[str]) -> None:
    """A column that an uploaded table lacks would silently count as average."""
    wanted = {name for part in file.model.parts if part.representation == "table" for name in part.features}
    if lacking := sorted(wanted.difference(columns)):
        raise UserError(
            f'The table "{plan.options[TABLE_NAME.name]}" lacks {len(lacking):,} of the columns that the model reads, '
            f"such as {', '.join(lacking[:5])}. Upload it with the same column names as in training."
        )
