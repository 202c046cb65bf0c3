"""Surface measures (Elvevåg et al. 2010), and how common the words are in the language at large."""

import numpy as np

from features.text.discourse.family import Family, Measure, Values, mean, sd
from features.text.discourse.syllables import LANGUAGES, syllables
from features.text.discourse.transcript import Transcript
from language.catalogue import NAMES

PAPER = "Elvevåg et al. 2010"
RAREST = 1e-8  # the frequency given to a word that wordfreq does not list
# wordfreq needs further packages for the first three, and lists Croatian under another code.
HAVE_FREQUENCIES = frozenset(NAMES) - {"ja", "ko", "zh", "hr"}


def _surface(text: Transcript) -> Values:
    language, lengths = text.sample.language, [len(sentence) for sentence in text.sentences]
    capitals = [text.parse.words[token][0].isupper() for token in text.tokens]
    measured: dict[str, float | str] = {
        "words": len(text.words),
        "sentences": len(lengths),
        "sentence_words": mean(lengths),
        "sentence_words_sd": sd(lengths),
        "word_letters": mean([sum(map(str.isalnum, word)) for word in text.words]),
        "capitalised": "Re-segmenting removes capitals" if text.uniform else mean(capitals),
        "content_words": mean(text.is_content),
        "pronouns": text.classes.count("PRON") / len(text.words),
    }
    if language in LANGUAGES:
        each = np.array([syllables(word, language) for word in text.words])
        sums = text.by_sentence(each)
        measured |= {"word_syllables": mean(each), "sentence_syllables": mean(sums), "sentence_syllables_sd": sd(sums)}
    return measured


def _frequency(text: Transcript) -> Values:
    from wordfreq import word_frequency

    logs = np.log10([word_frequency(word, text.sample.language, minimum=RAREST) for word in text.words])
    return {"word_frequency": mean(logs), "content_frequency": mean(logs[text.is_content])}


SURFACE = Family(
    "surface",
    "Surface",
    PAPER,
    (
        Measure(
            "words",
            "Word tokens",
            "Tokens with a letter or a digit. Fillers count, and “don't” is two.",
            "It is the length.",
            words=1,
        ),
        Measure("sentences", "Sentences", "Their number.", "Grows with it.", words=2, sentences=1),
        Measure(
            "sentence_words",
            "Word tokens per sentence",
            "Word tokens ÷ sentences. For MLU, see the language sample.",
            sentences=1,
        ),
        Measure("sentence_words_sd", "Word tokens per sentence, spread", "Standard deviation (n − 1).", sentences=2),
        Measure(
            "sentence_syllables",
            "Syllables per sentence",
            "Syllables ÷ sentences. Syllables are estimated from vowel groups in the spelling.",
            sentences=1,
            languages=LANGUAGES,
        ),
        Measure(
            "sentence_syllables_sd",
            "Syllables per sentence, spread",
            "Standard deviation (n − 1).",
            sentences=2,
            languages=LANGUAGES,
        ),
        Measure("word_syllables", "Syllables per word", "Syllables ÷ words.", languages=LANGUAGES),
        Measure("word_letters", "Letters per word", "Letters and digits ÷ words."),
        Measure("capitalised", "Capitalised words", "Share of words that begin with a capital."),
        Measure("content_words", "Content words", "Share of nouns, proper nouns, verbs, adjectives and adverbs."),
        Measure("pronouns", "Pronouns", "Share of words that are pronouns."),
    ),
    _surface,
)
FREQUENCY = Family(
    "statistical",
    "Statistical",
    f"{PAPER}, with the frequencies of the wordfreq package",
    (
        Measure(
            "word_frequency",
            "Word frequency",
            "Mean log₁₀ of each word's frequency in the language at large; −8 for an unlisted word.",
            languages=HAVE_FREQUENCIES,
        ),
        Measure(
            "content_frequency", "Content word frequency", "The same, of content words.", languages=HAVE_FREQUENCIES
        ),
    ),
    _frequency,
)
