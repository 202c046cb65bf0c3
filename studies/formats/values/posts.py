"""A post as its author wrote it, without what the platform or its export put in."""

import html
import re

_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8});")
_BREAK = re.compile(r"(?i)<br ?/?>|</(?:p|div|li|blockquote)>")
_TAG = re.compile(r"(?i)</?(?:p|div|span|a|b|i|u|em|strong|ul|ol|li|blockquote)(?: [\w-]+=[^<>]*)?>")
_GONE = {"[deleted]", "[removed]", "[deleted by user]", "[removed by reddit]", "[ removed by reddit ]"}


def is_gone(cell: str) -> bool:
    """What Reddit leaves of a deleted post or account."""
    return cell[:1] == "[" and cell.casefold() in _GONE


def plain(text: str) -> str:
    if "<" in text and ("</" in text or _BREAK.search(text)):
        text = _TAG.sub("", _BREAK.sub("\n", text)).strip()
    if "&" in text and ";" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text).replace("\u200b", "").strip()
    return text
