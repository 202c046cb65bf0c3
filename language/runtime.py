"""Load a pretrained model's tokenizer and its ONNX network. The libraries are imported only by those who need them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer


def tokenizer(path: Path) -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    loaded = Tokenizer.from_file(str(path))
    loaded.padding = loaded.truncation = None
    return loaded.compile()


def session(path: Path) -> "InferenceSession":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # each core has a worker of its own
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
