"""The one module of this package that every other package may import."""


class UserError(Exception):
    """What was asked cannot be done. The message is for the user: it names the cause and holds no personal value.

    Any other exception's message may quote a participant's text, so it is neither shown nor logged.
    """
