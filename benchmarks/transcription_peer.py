"""faster-whisper with its defaults and word times, on one core. It runs apart, since it needs an older `tokenizers`."""

import json
import sys
import time

from faster_whisper import WhisperModel

if __name__ == "__main__":
    folder, *files = sys.argv[1:]
    model = WhisperModel(folder, cpu_threads=1)
    for file in files:
        began = time.process_time()
        segments, _ = model.transcribe(file, language="en", word_timestamps=True)
        text = "".join(segment.text for segment in segments)
        print(json.dumps({"text": text, "seconds": time.process_time() - began}), flush=True)
