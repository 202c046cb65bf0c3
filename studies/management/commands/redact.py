import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from jobs.batches import batched
from language.catalogue import code_of
from loquela.errors import UserError
from studies.redaction.phrases import Phrases
from studies.redaction.settle import Lists
from studies.redaction.spans import apply


class Command(BaseCommand):
    help = 'Redact a .jsonl of {"text"}. Each line out has the redacted "text", and "spans" over the original.'
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="or - for standard input")
        parser.add_argument("--language", required=True, metavar="CODE")
        parser.add_argument("--always", action="append", default=[], metavar="NAME", help="replace this name too")
        parser.add_argument("--never", action="append", default=[], metavar="WORDS", help="leave these words")

    def handle(self, *args: Any, **options: Any) -> None:
        lists = Lists(
            Phrases((name, ("name", 0)) for name in options["always"]),
            Phrases((words, None) for words in options["never"]),
        )
        try:
            language = code_of(options["language"])
            for texts in batched(_texts(options["file"])):
                from studies.redaction.detect import redact  # loads spaCy, once the first lines prove readable

                for text, spans in zip(texts, redact(texts, language, lists), strict=True):
                    places = [[span.start, span.end, span.kind] for span in spans]
                    self.stdout.write(json.dumps({"text": apply(text, spans), "spans": places}))
        except UserError as error:
            raise CommandError(str(error)) from error


def _texts(name: str) -> Iterator[str]:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _text(line, f"{name}, line {number}")
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def _text(line: bytes, place: str) -> str:
    try:
        text: str = json.loads(line)["text"]
        text.encode()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UserError(f'{place}: each line must be a JSON object with a "text", in UTF-8.') from None
    return text
