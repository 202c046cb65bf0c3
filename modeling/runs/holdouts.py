"""Whether a run on a sealed holdout was the clean, single test that the seal promises."""

from dataclasses import dataclass

from modeling.models import Run, RunParticipant
from studies.models import Seal


@dataclass(frozen=True)
class History:
    scoring: int  # 1 for the first run that scored this holdout
    used_before_sealing: bool
    used_since_opening: bool  # by an ordinary run, before this one

    @property
    def clean(self) -> bool:
        return self.scoring == 1 and not self.used_before_sealing and not self.used_since_opening

    def sentences(self) -> list[str]:
        if self.used_before_sealing:
            said = ["The holdout was sealed only after earlier runs had used some of its people."]
        else:
            said = ["No run had used the holdout's people before it was opened."]
        if self.used_since_opening:
            said.append("Other runs used its people between its opening and this run.")
        if self.scoring == 1:
            return [*said, "This is its first scoring."]
        times = "once" if self.scoring == 2 else f"{self.scoring - 1} times"
        return [*said, f"It had already been scored {times}, so this run is no independent test."]


def history(run: Run) -> History | None:
    """None for a run that scores no sealed holdout."""
    if not run.config.seal:
        return None
    seal = Seal.objects.get(pk=run.config.seal)
    earlier = Run.objects.finished().filter(study=run.study_id, pk__lt=run.pk)
    scorings = [pk for pk, config in earlier.values_list("pk", "config") if config.seal == seal.pk]
    uses = RunParticipant.objects.filter(
        participant__seals=seal, exclusion="", run__in=earlier.exclude(pk__in=scorings)
    )
    return History(
        scoring=len(scorings) + 1,
        used_before_sealing=uses.filter(run__created__lt=seal.opened).exists(),
        used_since_opening=uses.filter(run__created__gte=seal.opened).exists(),
    )
