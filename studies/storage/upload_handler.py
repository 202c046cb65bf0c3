import tempfile
import weakref
from functools import cached_property
from typing import IO, Any

from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

from studies.formats import limits
from studies.formats.files.sources import window


class NamelessFileHandler(FileUploadHandler):
    """Django's own handler spools to named files, which a killed server would leave behind in clear.

    All the files of a request share one spool, so thousands of them need no more memory or descriptors than one.
    """

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *args: Any, **kwargs: Any) -> None:
        if content_length > limits.UPLOAD_BYTES:
            raise RequestDataTooBig(f"An upload may have {limits.in_words(limits.UPLOAD_BYTES)} at most.")

    @cached_property
    def _spool(self) -> IO[bytes]:
        spool = tempfile.SpooledTemporaryFile(max_size=1_000_000)  # noqa: SIM115 (closed with the request's handler)
        weakref.finalize(self, spool.close)
        return spool

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        content = window(self._spool, self._spool.tell() - file_size, file_size, buffer=512)
        return UploadedFile(content, self.file_name, self.content_type, file_size)
