"""`encoder:MODEL`: a pretrained encoder's vector for the whole text."""

from functools import cache, partial
from typing import Any

from features.extractor import Extractor, Material, Shape, Source
from language import encoder

PREFIX = "encoder:"


@cache
def of(model: str) -> Extractor:
    def vector(sample: Material) -> Any:
        found = encoder.embed(sample.text, model)
        return [] if found is None else found

    return Extractor(PREFIX + model, Source.TEXT, Shape.VECTOR, vector, model_version=partial(encoder.version, model))
