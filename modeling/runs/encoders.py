"""Which pretrained models a study may use, and what they cost. An encoder's name reads a folder, or downloads it."""

from dataclasses import replace
from typing import Any

from django.conf import settings

from language import causal_model
from modeling.evaluation.method import Method
from modeling.methods.combined import LONGEST_READING, reading_seconds
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.runs import study_data
from studies.models import Study

WORTH_MENTIONING = 60  # seconds


def restricted(method: Method) -> Method:
    """With the operator's encoders as the only choices, and the first as the default."""
    names = settings.ENCODERS or [str(MODEL.default)]
    offered = replace(MODEL, default=names[0], choices={name: name for name in names})
    return replace(method, options=tuple(offered if option is MODEL else option for option in method.options))


def suit(study: Study) -> bool:
    """Whether the encoder joins a comparison of all methods unasked. The default one reads English."""
    return causal_model.enabled() and study_data.of(study).languages == {"en"}


def reading_time(study: Study) -> str:
    """What the combined method's pretrained part would cost, in a sentence; empty if there is nothing to warn of."""
    seconds, said = reading_seconds(study_data.of(study)), []
    if seconds and not causal_model.folder().exists():
        said.append("The pretrained language model (270 MB) is downloaded on first use.")
    if seconds > WORTH_MENTIONING:
        long = f"{seconds / 3600:,.0f} hours" if seconds > LONGEST_READING else f"{max(seconds / 60, 2):.0f} minutes"
        said.append(
            f"The language model needs about {long} of one processor core to read this study's texts. Workers share "
            "that time, and no text is read twice. You can go without it, at some cost in accuracy."
        )
    return " ".join(said)


def without_unused(options: dict[str, Any]) -> dict[str, Any]:
    """For another installation, which need not offer an encoder that the run never loaded."""
    used = EMBEDDING.key in options["representations"]
    return {name: value for name, value in options.items() if used or name != MODEL.name}
