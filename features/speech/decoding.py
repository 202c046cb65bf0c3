from language.audio import Audio, Coding, Span, Undecodable

__all__ = ["Audio", "Coding", "Span", "Undecodable"]
