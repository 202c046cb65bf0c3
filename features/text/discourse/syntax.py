"""Syntactic complexity, from the pipeline's dependency trees."""

from features.text.discourse.family import Family, Measure, Values, mean
from features.text.discourse.transcript import Transcript, heads_first

_SUBORDINATE = frozenset({"advcl", "ccomp", "csubj", "csubjpass", "acl", "relcl"})
# The German pipeline marks a relative clause, or the conjunction that opens any other.
_SUBORDINATE_IN_GERMAN = frozenset({"rc", "cp"})
_PROPOSITIONS = frozenset({"VERB", "ADJ", "ADV", "ADP", "CCONJ", "SCONJ"})


def _syntax(text: Transcript) -> Values:
    parse, number = text.parse, {token: place for place, token in enumerate(text.tokens)}
    # The parser has its own idea of sentences. An arc that crosses one of our boundaries is cut.
    sentence_of = {text.tokens[place]: n for n, sentence in enumerate(text.sentences) for place in sentence}
    depths, distances = [0] * len(parse.heads), []
    for token in heads_first(parse):
        head = parse.heads[token]
        if head != token and token in sentence_of and sentence_of[token] == sentence_of.get(head):
            depths[token] = depths[head] + 1
            distances.append(abs(number[token] - number[head]))
    subordinate = _SUBORDINATE_IN_GERMAN if parse.language == "de" else _SUBORDINATE
    clauses = sum(parse.relations[token].partition(":")[0] in subordinate for token in text.tokens)
    return {
        "dependency_distance": mean(distances),
        "tree_depth": mean([max(depths[text.tokens[place]] for place in sentence) for sentence in text.sentences]),
        "subordinate_clauses": 100 * clauses / len(text.words),
        "idea_density": mean([word_class in _PROPOSITIONS for word_class in text.classes]),
    }


_BY_SENTENCE = "None on the text's length, but it rises with the length of the sentences."
SYNTAX = Family(
    "syntax",
    "Syntax",
    "Dependency distance after Liu 2008; idea density after Brown et al. 2008, without their adjustment rules",
    (
        Measure(
            "dependency_distance",
            "Dependency distance",
            "Mean distance in words from a word to its head in the same sentence.",
            _BY_SENTENCE,
            sentences=1,
        ),
        Measure(
            "tree_depth", "Tree depth", "Arcs from root to deepest word; mean of sentences.", _BY_SENTENCE, sentences=1
        ),
        Measure(
            "subordinate_clauses",
            "Subordinate clauses",
            "Adverbial, complement, subject and relative or other adnominal clauses per 100 words.",
        ),
        Measure("idea_density", "Idea density", "Verbs, adjectives, adverbs, prepositions and conjunctions ÷ words."),
    ),
    _syntax,
)
