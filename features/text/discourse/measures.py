"""`discourse`: every discourse measure that one sample decides alone, by either way of finding its sentences."""

from features.extractor import Extractor, MeasureSet, Shape, Source
from features.text.discourse import coherence, diversity, fluency, speech_graph, surface, syntax
from features.text.discourse.transcript import Transcript

FAMILIES = (
    surface.SURFACE,
    surface.FREQUENCY,
    coherence.COHERENCE,
    speech_graph.GRAPH,
    diversity.DIVERSITY,
    syntax.SYNTAX,
    fluency.FLUENCY,
)
TITLES = {measure.key: measure.title for family in FAMILIES for measure in family.measures}


def measures(text: Transcript) -> dict[str, float | str]:
    return {key: value for family in FAMILIES for key, value in family.values(text).items()}


DISCOURSE_MEASURES = Extractor(
    "discourse",
    Source.PARSE,
    Shape.MEASURES,
    lambda sample: measures(Transcript.as_transcribed(sample)),
    version=3,
    reads_prompt=True,
)
UNIFORM_MEASURES = Extractor(
    "discourse-uniform",
    Source.TOKENS,  # it parses the bare words itself, so it depends on the pipeline but not on the cached parse
    Shape.MEASURES,
    lambda sample: measures(Transcript.resegmented(sample)),
    version=3,
    reads_prompt=True,
)
SENTENCE_COHERENCE = Extractor("sentence-coherence", Source.PARSE, Shape.ITEMS, coherence.by_sentence)

MEASURES = MeasureSet("discourse", "Discourse measures", (DISCOURSE_MEASURES,), label=TITLES.__getitem__)
UNIFORM = MeasureSet(
    "discourse-uniform", "Discourse measures, re-segmented", (UNIFORM_MEASURES,), label=TITLES.__getitem__
)
