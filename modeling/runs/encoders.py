"""Which pretrained encoders a study may use. A name reads a folder on the server, or downloads a model."""

from dataclasses import replace
from typing import Any

from django.conf import settings

from modeling.evaluation.method import Method
from modeling.methods.encoder import EMBEDDING, MODEL


def restricted(method: Method) -> Method:
    """With the operator's encoders as the only choices, and the first as the default."""
    names = settings.ENCODERS or [str(MODEL.default)]
    offered = replace(MODEL, default=names[0], choices={name: name for name in names})
    return replace(method, options=tuple(offered if option is MODEL else option for option in method.options))


def without_unused(options: dict[str, Any]) -> dict[str, Any]:
    """For another installation, which need not offer an encoder that the run never loaded."""
    used = EMBEDDING.key in options["representations"]
    return {name: value for name, value in options.items() if used or name != MODEL.name}
