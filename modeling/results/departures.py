"""Why a finished run's people can no longer all be shown."""

from modeling.models import Run
from modeling.runs import snapshot
from studies.participants import sealing


def sentence(run: Run, *, masked: bool = False) -> str:
    """Empty while everyone is still there. Readers of aggregates get no counts."""
    gone = snapshot.departed(run)
    if not gone:
        return ""
    sealed = snapshot.members_of(run).filter(participant__in=sealing.sealed(run.study_id)).count()
    causes = []
    for count, what in ((sealed, "been sealed in a holdout"), (gone - sealed, "withdrawn consent or left the study")):
        if count:
            causes.append(
                f"some of its people have {what}"
                if masked
                else f"{count:,} of its people {'has' if count == 1 else 'have'} {what}"
            )
    return f"Since this run was made, {' and '.join(causes)}."
