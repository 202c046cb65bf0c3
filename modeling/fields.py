"""Model fields that hold the records of `modeling.records`."""

from dataclasses import asdict, fields
from typing import Any

from django.db import models

from accounts.fields import EncryptedField
from modeling.records import summary
from modeling.records.config import RunConfig
from modeling.records.outputs import Outputs


class ConfigField(models.JSONField):
    def get_prep_value(self, value: Any) -> Any:
        return asdict(value) if isinstance(value, RunConfig) else value

    def from_db_value(self, *stored: Any) -> Any:
        return RunConfig.load(super().from_db_value(*stored))


class SummaryField(EncryptedField):
    load = staticmethod(summary.load)

    def get_prep_value(self, value: Any) -> bytes | None:
        return super().get_prep_value(value and value.model_dump())

    def from_db_value(self, value: Any, *_: Any) -> Any:
        return None if value is None else self.load(super().from_db_value(value))


class PredictionSummaryField(SummaryField):
    load = staticmethod(summary.PredictionSummary.model_validate)  # type: ignore[assignment]


class OutputsField(EncryptedField):
    def get_prep_value(self, value: Any) -> bytes | None:
        return super().get_prep_value(value and {each.name: getattr(value, each.name) for each in fields(value)})

    def from_db_value(self, value: Any, *_: Any) -> Outputs:
        return Outputs.load(super().from_db_value(value))
