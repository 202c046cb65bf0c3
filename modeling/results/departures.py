"""Why a finished run's people can no longer all be shown."""

from modeling.models import Run
from modeling.results import data_changes
from modeling.runs import snapshot


def sentence(run: Run, *, masked: bool = False) -> str:
    """Empty while everyone is still there. Readers of aggregates get no counts."""
    return data_changes.since(run).sentence(masked=masked) if snapshot.departed(run) else ""
