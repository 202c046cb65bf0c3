"""Files that a study uploads for a method."""

import hashlib
import io
from typing import IO, Any

from loquela.errors import UserError
from modeling.evaluation.options import Option
from modeling.models import Resource
from studies.models import Study

LARGEST = 200_000_000


def store(study: Study, option: Option, name: str, file: IO[bytes]) -> str:
    """The option's value for this file, which is refused unless it can be read."""
    assert option.parse_file
    content = file.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise UserError(f"{name} is larger than {LARGEST // 10**6} MB.")
    option.parse_file(content)
    identity = {"study": study, "option": option.name, "digest": hashlib.sha256(content).hexdigest()}
    resource = Resource.objects.filter(**identity).first()
    if resource is None:
        resource = Resource(name=name, **identity)
        resource.write(io.BytesIO(content))
        resource.save()
    return str(resource.pk)


def load(study_id: int, options: list[Option], values: dict[str, Any]) -> dict[str, Any]:
    loaded = {}
    for option in options:
        if option.parse_file and values[option.name]:
            stored = Resource.objects.filter(study=study_id, option=option.name)
            resource = next((each for each in stored if str(each.pk) == values[option.name]), None)
            if resource is None:
                raise UserError(f"The file given as {option.name} is no longer in the study.")
            with resource.open() as file:
                loaded[option.name] = option.parse_file(file.read())
    return loaded
