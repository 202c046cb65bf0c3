import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """kombu writes a message in place. A worker that takes it half-written dies of that."""
        name = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        name.write_text(dumps(payload))
        name.rename(f"{name}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel
