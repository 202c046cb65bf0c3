from language.catalogue import LanguageError


class Refusal(Exception):
    """What was asked cannot be done. The message is for the user: it names the cause and holds no personal value."""


# Any other exception's message may quote a participant's text, so it is neither shown nor logged.
EXPLAINED = (Refusal, LanguageError)
