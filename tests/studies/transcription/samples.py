import io
import zipfile

from language.recognition.words import Line, Word
from studies.models import Sample, Transcription
from studies.transcription import applying, lines
from tests import factories, interview


def upload(study, files, consent=("analysis", "voice"), **options):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    batch = factories.upload(study, archive.getvalue(), name="upload.zip", consent=consent, **options)
    assert batch.published, batch.job.error
    return Sample.objects.order_by("pk").first()


def script():
    """The interview's lines, with invented times."""
    made = []
    for number, (name, text) in enumerate(interview.SCRIPT):
        times = [round(3 * number + place / 5, 2) for place in range(20)]
        words = [Word(word, times[place], times[place + 1]) for place, word in enumerate(text.split())]
        made.append(Line(int(name == "participant"), words))
    return made


def waiting(study):
    """A transcription as the recogniser leaves one whose participant is unclear."""
    sample = upload(study, {"101.opus": (interview.FOLDER / "participant.opus").read_bytes()})
    transcription = Transcription.objects.create(
        recording=sample.recording,
        state="waiting",
        model="tiny",
        language="en",
        seconds=33,
        lines=list(map(lines.stored, script())),
        text_hash=applying.text_hash(""),
    )
    applying.apply(transcription)
    return transcription
