"""The tables of a study."""

from studies.models.consent import ConsentEvent, ConsentForm, Purpose
from studies.models.departures import Audience, Erasure, Export, ExportField
from studies.models.files import DiscardedFile, OwnedFile
from studies.models.imports import Import, Upload
from studies.models.invitations import Invitation
from studies.models.people import Participant, Visit
from studies.models.samples import ListedTerm, Recording, Sample
from studies.models.seals import Seal
from studies.models.study import Covariate, Group, Membership, Remark, Role, Site, Story, Study
from studies.models.transcription import Transcription, TranscriptionPart

__all__ = [
    "Audience",
    "ConsentEvent",
    "ConsentForm",
    "Covariate",
    "DiscardedFile",
    "Erasure",
    "Export",
    "ExportField",
    "Group",
    "Import",
    "Invitation",
    "ListedTerm",
    "Membership",
    "OwnedFile",
    "Participant",
    "Purpose",
    "Recording",
    "Remark",
    "Role",
    "Sample",
    "Seal",
    "Site",
    "Story",
    "Study",
    "Transcription",
    "TranscriptionPart",
    "Upload",
    "Visit",
]
