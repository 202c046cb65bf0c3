import json
from argparse import ArgumentParser
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any

import langcodes
from django.conf import settings

from jobs.command import InstallationCommand
from language.audio import Undecodable
from language.catalogue import LanguageError, code_of
from language.recognition import speakers, whisper
from language.recognition.listening import Listener, WrongLanguage
from language.recognition.sound import Sound, find_tracks
from language.recognition.words import MOST_SPEAKERS
from loquela.errors import UserError
from studies.transcription import lines


class Command(InstallationCommand):
    help = "Transcribe recordings without a study. Prints one line of JSON for each, and stores nothing."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--language", required=True, metavar="CODE")
        parser.add_argument("--model", default=settings.RECOGNISER, metavar="NAME", help="a size, hub name or folder")
        parser.add_argument("--speakers", type=int, choices=range(1, MOST_SPEAKERS + 1), help="estimated if not given")
        parser.add_argument("--tracks", action="store_true", help="the files are one interview, a speaker in each")
        parser.add_argument("--trust-language", action="store_true", help="go on if it sounds like another language")

    def handle(self, *args: Any, **options: Any) -> None:
        language, failures = _code(options["language"]), 0
        model = Path(options["model"])
        recogniser = whisper.load(str(model.resolve()) if model.is_dir() else options["model"])
        for files in [options["files"]] if options["tracks"] else [[file] for file in options["files"]]:
            result: dict[str, Any] = {"file": str(files[0]), "participant": None, "words": []}
            try:
                result |= _transcribed(files, recogniser, language, options["speakers"], options["trust_language"])
            except WrongLanguage as error:
                result["error"] = f"{error} Correct --language, or add --trust-language."
            except Undecodable as error:
                result["error"] = str(error)
            except OSError as error:
                result["error"] = f"It cannot be read: {error.strerror}."
            if remark := result.get("error") or result.get("notice"):
                self.stderr.write(f"{files[0]}: {remark}")
            failures += "error" in result
            self.stdout.write(json.dumps(result))
            self.stdout.flush()
        if failures:
            raise UserError(f"{failures} of the recordings could not be transcribed.")


def _code(spelling: str) -> str:
    """Whisper knows more languages than a study can analyse."""
    try:
        return code_of(spelling)
    except LanguageError:
        if not langcodes.tag_is_valid(spelling):
            raise
        return spelling.casefold().partition("-")[0]


def _transcribed(
    files: list[Path], recogniser: whisper.Whisper, language: str, count: int | None, trusted: bool
) -> dict[str, Any]:
    sound = Sound(*(partial(FileIO, file) for file in files))
    tracks = find_tracks(sound, count)
    parts = list(Listener(recogniser, sound, tracks, language, trusted).parts())
    heard = speakers.conversation(parts, bool(tracks.channels), count)
    participant = lines.sure_participant(heard)
    result: dict[str, Any] = {"words": lines.as_words(heard.lines)}
    if participant is not None:
        result["participant"] = lines.label(participant)
    if sound.damaged:
        result["notice"] = f"It is cut off or damaged. The first {parts[-1].end:.0f} seconds were transcribed."
    elif not heard.lines:
        result["notice"] = "No speech was heard in it."
    return result
