"""A pipeline's output as cached values. They are kept apart, so a method that needs only words skips the parser."""

from features.extractor import Extractor, Shape, Source

TOKENS = Extractor("tokens", Source.TOKENS, Shape.ITEMS, lambda sample: vars(sample.tokens))
PARSE = Extractor("parse", Source.PARSE, Shape.ITEMS, lambda sample: vars(sample.parse))
