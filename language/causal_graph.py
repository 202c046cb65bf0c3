"""A Llama-style language model as two ONNX graphs that multiply in 8-bit integers.

A few of such a model's activations are hundreds of times larger than the rest, and rounding to 8 bits would leave
nothing of the small ones. Turning the hidden state by an orthogonal matrix, which is folded into the weights, spreads
them evenly and changes no result (QuaRot, Ashkboos et al. 2024).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

OPSET, IR_VERSION = 23, 11
LARGEST_NORMALISED = 4.5  # a normalised and turned activation is close to a standard normal
LARGEST_WEIGHT = 64  # on processors without VNNI, larger ones could overflow a 16-bit sum
MIXED_TOGETHER = 32  # inner activations, which no weight can turn in advance


@dataclass(frozen=True)
class Architecture:
    """Named as in the model's config.json."""

    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    rms_norm_eps: float
    rope_theta: float

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    @property
    def layers_read(self) -> int:
        """The later layers specialise in the next word, and say less about the writer."""
        return round(0.75 * self.num_hidden_layers)


def lower_layers(shape: Architecture, weights: Mapping[str, Any], longest: int) -> ModelProto:
    """From `pieces` to their `states` at three quarters of the depth, and the `turned` states for the upper layers."""
    graph = _Graph(shape, weights, longest)
    table = graph.constant(weights["model.embed_tokens.weight"].astype(np.float16))
    embedded = graph.node("Cast", graph.node("Gather", table, "pieces"), to=TensorProto.FLOAT)
    state = graph.node("MatMul", embedded, graph.constant(graph.turn))
    for layer in range(shape.layers_read):
        state = graph.layer(state, layer)
    unturned = graph.node("MatMul", state, graph.constant(graph.turn.T))
    return graph.finished({"positions": TensorProto.INT64, "pieces": TensorProto.INT64}, states=unturned, turned=state)


def upper_layers(shape: Architecture, weights: Mapping[str, Any], longest: int) -> ModelProto:
    """From the `turned` states to the `log_probabilities` of the pieces that are `following`."""
    graph, state = _Graph(shape, weights, longest), "turned"
    for layer in range(shape.layers_read, shape.num_hidden_layers):
        state = graph.layer(state, layer)
    output = graph.weight("lm_head" if "lm_head.weight" in weights else "model.embed_tokens")
    # What all words share changes no probability, and would take up most of the 8 bits.
    logits = graph.product(graph.normalised(state), graph.reading("model.norm", output - output.mean(axis=1)[:, None]))
    chosen = graph.node("GatherElements", graph.node("LogSoftmax", logits), "following", axis=2)
    inputs = {"positions": TensorProto.INT64, "turned": TensorProto.FLOAT, "following": TensorProto.INT64}
    return graph.finished(inputs, log_probabilities=chosen)


@dataclass(frozen=True)
class _Rounded:
    name: str
    step: float


class _Graph:
    def __init__(self, shape: Architecture, weights: Mapping[str, Any], longest: int) -> None:
        self.shape, self.weights = shape, weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        size = shape.hidden_size
        self.turn = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0].astype(np.float32)
        self.mix = (hadamard(MIXED_TOGETHER) / np.sqrt(MIXED_TOGETHER)).astype(np.float32)
        angles = np.outer(np.arange(longest), shape.rope_theta ** -(np.arange(0, shape.head_size, 2) / shape.head_size))
        self.rotary = [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def weight(self, name: str) -> Any:
        """With one column for each output."""
        return self.weights[f"{name}.weight"].astype(np.float32).T

    def reading(self, norm: str, matrix: Any) -> Any:
        """The matrix as it applies to a turned state, with the norm's own scales folded in."""
        return self.turn.T @ (self.weight(norm)[:, None] * matrix)

    def rounded(self, value: str, largest: float) -> _Rounded:
        step = largest / 127
        name = self.node("QuantizeLinear", value, self.constant(np.float32(step)), self.constant(np.uint8(128)))
        return _Rounded(name, step)

    def normalised(self, state: str) -> _Rounded:
        ones = self.constant(np.ones(self.shape.hidden_size, dtype=np.float32))
        value = self.node("RMSNormalization", state, ones, epsilon=self.shape.rms_norm_eps)
        return self.rounded(value, LARGEST_NORMALISED)

    def product(self, value: _Rounded, matrix: Any) -> str:
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / LARGEST_WEIGHT
        operands = (np.rint(matrix / steps).astype(np.int8), np.float32(value.step), steps, np.uint8(128))
        return self.node("MatMulIntegerToFloat", value.name, *map(self.constant, operands), domain="com.microsoft")

    def added(self, state: str, value: str, matrix: Any) -> str:
        """The state plus value × matrix. Each piece's value is rounded on a scale of its own."""
        largest = self.node("ReduceMax", self.node("Abs", value), self.constant([-1]))
        largest = self.node("Max", largest, self.constant(np.float32(1e-12)))
        change = self.product(self.rounded(self.node("Div", value, largest), 1), matrix @ self.turn)
        return self.node("Add", state, self.node("Mul", change, largest))

    def layer(self, state: str, number: int) -> str:
        name = f"model.layers.{number}"
        return self._feed_forward(self._attend(state, name), name)

    def _attend(self, state: str, layer: str) -> str:
        heads, shared_heads = self.shape.num_attention_heads, self.shape.num_key_value_heads
        normalised, norm = self.normalised(state), f"{layer}.input_layernorm"
        query, key, value = (
            self.product(normalised, self.reading(norm, self.weight(f"{layer}.self_attn.{part}_proj")))
            for part in "qkv"
        )
        query = self.node("RotaryEmbedding", query, *self.rotary, "positions", num_heads=heads)
        key = self.node("RotaryEmbedding", key, *self.rotary, "positions", num_heads=shared_heads)
        attended = self.node("Attention", query, key, value, is_causal=1, q_num_heads=heads, kv_num_heads=shared_heads)
        return self.added(state, attended, self.weight(f"{layer}.self_attn.o_proj"))

    def _feed_forward(self, state: str, layer: str) -> str:
        normalised, norm = self.normalised(state), f"{layer}.post_attention_layernorm"
        gate, up = (
            self.product(normalised, self.reading(norm, self.weight(f"{layer}.mlp.{part}_proj")))
            for part in ("gate", "up")
        )
        inner = self.node("Mul", self.node("Mul", gate, self.node("Sigmoid", gate)), up)
        blocks = self.node("Reshape", inner, self.constant([-1, MIXED_TOGETHER]))
        mixed = self.node("MatMul", blocks, self.constant(self.mix))
        mixed = self.node("Reshape", mixed, self.constant([1, -1, self.shape.intermediate_size]))
        down = self.weight(f"{layer}.mlp.down_proj")
        unmixed = (self.mix @ down.reshape(-1, MIXED_TOGETHER, down.shape[1])).reshape(down.shape)
        return self.added(state, mixed, unmixed)

    def finished(self, inputs: Mapping[str, int], **outputs: str) -> ModelProto:
        self.nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            self.nodes,
            "language model",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
