"""Find the recogniser's weights on this machine, fetching and converting them on first need."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from loquela.errors import UserError

SIZES = ("tiny", "base", "small", "medium", "large-v2", "large-v3", "large-v3-turbo")
SEGMENTER = "onnx-community/pyannote-segmentation-3.0"
CONVERTED, ENCODER, TOKENIZER = "model.bin", "encoder.onnx", "tokenizer.json"
_PUBLISHED = "model.safetensors"


class ModelUnavailable(UserError):
    """The weights cannot be fetched or read. The message is for the user."""


def models_folder() -> Path:
    return Path(os.environ.get("LOQUELA_SPEECH_MODELS") or user_cache_path("loquela") / "speech")


def short_name(model: str) -> str:
    """As a transcript is marked. A folder's path would tell readers about the server."""
    return f"whisper-{model}" if model in SIZES else Path(model).name


def whisper(model: str) -> Path:
    """The folder that CTranslate2 reads. `model` is a size, a name on the Hugging Face Hub, or a folder's full path."""
    folder = Path(model).expanduser()
    if folder.is_absolute():
        if all((folder / name).is_file() for name in (CONVERTED, ENCODER, TOKENIZER)):
            return folder
        if not (folder / _PUBLISHED).is_file():
            raise ModelUnavailable(f"The recogniser's folder {folder} has no {_PUBLISHED}.")
        name = f"{folder.name}-{sha256(bytes(folder)).hexdigest()[:8]}"
        return _kept(name, lambda target: _convert(folder.joinpath, target))
    repository = f"openai/whisper-{model}" if model in SIZES else model
    return _kept(repository.replace("/", "--"), lambda target: _convert(lambda f: _download(repository, f), target))


def segmenter() -> Path:
    """The network that finds speech and changes of voice."""
    name = "model.onnx"
    folder = _kept(
        SEGMENTER.replace("/", "--"), lambda target: shutil.copy(_download(SEGMENTER, f"onnx/{name}"), target / name)
    )
    return folder / name


def _kept(name: str, make: Callable[[Path], object]) -> Path:
    """A folder appears whole or not at all, and never changes afterwards."""
    folder = models_folder() / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                draft = Path(scratch) / name
                draft.mkdir()
                make(draft)
                draft.rename(folder)
    return folder


def _download(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise ModelUnavailable(
            f'The speech model "{repository}" could not be fetched. Check its name and the server\'s access to the '
            "internet, or run `loquela fetch en --recogniser` elsewhere and copy its folders."
        ) from error


def _convert(locate: Callable[[str], Path], target: Path) -> None:
    """From the layout of Hugging Face Transformers to CTranslate2's, in 8 bits. Its own converter needs torch."""
    from ctranslate2.specs import WhisperSpec
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from language.recognition import encoder_graph

    try:
        config = json.loads(locate("config.json").read_bytes())
        generation = json.loads(locate("generation_config.json").read_bytes())
        spec = WhisperSpec(
            config["encoder_layers"],
            config["encoder_attention_heads"],
            config["decoder_layers"],
            config["decoder_attention_heads"],
        )
        tensors = load_file(locate(_PUBLISHED))
        _fill(spec, tensors)
        encoder_graph.write(
            lambda name: tensors[f"model.encoder.{name}"].astype(np.float32, copy=False),
            config["encoder_layers"],
            config["encoder_attention_heads"],
            target / ENCODER,
        )
        spec.register_vocabulary(_vocabulary(locate(TOKENIZER), config["vocab_size"]))
    except (KeyError, TypeError, ValueError, FileNotFoundError, SafetensorError) as error:
        raise ModelUnavailable("The recogniser's files are not those of a whole Whisper model.") from error
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    upper_half = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads") or upper_half
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(locate(TOKENIZER), target / TOKENIZER)


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    described = json.loads(tokenizer.read_bytes())
    numbers = described["model"]["vocab"] | {token["content"]: token["id"] for token in described["added_tokens"]}
    tokens = sorted(numbers, key=numbers.__getitem__)
    return tokens + [f"<|{step * 0.02:.2f}|>" for step in range(size - len(tokens))]


def _fill(spec: Any, tensors: dict[str, Any]) -> None:
    def tensor(name: str) -> Any:
        return tensors[f"model.{name}"].astype(np.float32, copy=False)

    def linear(layer: Any, *names: str) -> None:
        """Several are stacked into one. Whisper's keys have no bias."""
        layer.weight = np.concatenate([tensor(f"{name}.weight") for name in names])
        none = np.zeros(len(layer.weight) // len(names), np.float32)
        layer.bias = np.concatenate([none if name.endswith("k_proj") else tensor(f"{name}.bias") for name in names])

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = tensor(f"{name}.weight"), tensor(f"{name}.bias")

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = tensor(f"{side}.embed_positions.weight")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"{side}.layers.{number}"
            linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
            linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            linear(layer.ffn.linear_0, f"{at}.fc1")
            linear(layer.ffn.linear_1, f"{at}.fc2")
            norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            if side == "decoder":
                linear(layer.attention.linear[0], f"{at}.encoder_attn.q_proj")
                linear(layer.attention.linear[1], f"{at}.encoder_attn.k_proj", f"{at}.encoder_attn.v_proj")
                linear(layer.attention.linear[2], f"{at}.encoder_attn.out_proj")
                norm(layer.attention.layer_norm, f"{at}.encoder_attn_layer_norm")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensor("decoder.embed_tokens.weight")
