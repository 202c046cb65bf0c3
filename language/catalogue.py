"""The languages that have a pipeline, and how people spell them."""

from loquela.errors import UserError

# spaCy's "md" pipelines. Japanese, Korean, Russian, Ukrainian and Chinese need extra Python packages,
# which spaCy names when it loads them.
NAMES = {
    "ca": "Catalan",
    "zh": "Chinese",
    "hr": "Croatian",
    "da": "Danish",
    "nl": "Dutch",
    "en": "English",
    "fi": "Finnish",
    "fr": "French",
    "de": "German",
    "el": "Greek",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "lt": "Lithuanian",
    "mk": "Macedonian",
    "nb": "Norwegian",
    "pl": "Polish",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sl": "Slovenian",
    "es": "Spanish",
    "sv": "Swedish",
    "uk": "Ukrainian",
}
_SPELLINGS = {name.casefold(): code for code, name in NAMES.items()} | {
    "español": "es",
    "espanol": "es",
    "castellano": "es",
    "espanhol": "es",
    "português": "pt",
    "portugues": "pt",
    "portugués": "pt",
    "inglés": "en",
    "inglês": "en",
    "deutsch": "de",
    "français": "fr",
    "no": "nb",
    "nor": "nb",
}


class LanguageError(UserError):
    """A language is unknown, or its pipeline cannot be had. The message is for the user."""


def code_of(spelling: str) -> str:
    """The two-letter code for "pt", "PT-br", "por" or "Portuguese"."""
    typed = spelling.strip().casefold()
    if typed in NAMES:
        return typed
    import langcodes  # its tables would slow the start of every command

    code = _SPELLINGS.get(typed)
    if code is None and langcodes.tag_is_valid(typed):
        code = langcodes.Language.get(typed).language
    if code not in NAMES:
        raise LanguageError(f'The language "{spelling}" is unknown. Use one of: {", ".join(sorted(NAMES))}.')
    return code


def pipeline_name(code: str) -> str:
    return f"{code}_core_{'web' if code in ('en', 'zh') else 'news'}_md"
