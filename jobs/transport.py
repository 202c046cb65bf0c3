import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """kombu writes a message in place. A worker that takes it half-written dies of that."""
        name = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        name.write_text(dumps(payload))
        name.rename(f"{name}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """kombu takes a message by moving it to the temporary folder, which on another disk is a copy that two
        processes can both make."""
        for message in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            with suppress(FileNotFoundError):  # another process was first
                payload = message.read_text()
                message.unlink()
                return loads(payload)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
