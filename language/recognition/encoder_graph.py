"""Whisper's encoder as an ONNX graph in 8 bits.

On a processor, ONNX Runtime's fused attention runs it faster than CTranslate2 does.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_FUSED = ("MultiHeadAttention", "DynamicQuantizeMatMul", "Gelu")
_LOWEST_GELU = 0.17


def write(tensor: Callable[[str], Any], layers: int, heads: int, target: Path) -> None:
    """`tensor` gives the encoder's weights by their names in Hugging Face Transformers."""
    graph = _Graph(tensor)
    states = "mel"
    for name, stride in (("conv1", 1), ("conv2", 2)):
        states = graph.add("Conv", states, *graph.parameters(name), pads=[1, 1], strides=[stride])
        states = graph.add("Gelu", states)
    states = graph.add("Transpose", states, perm=[0, 2, 1])
    positions = graph.constant(tensor("embed_positions.weight"))
    length = graph.add("Shape", states, start=1, end=2)
    states = graph.add("Add", states, graph.add("Slice", positions, graph.constant(np.array([0])), length))
    for number in range(layers):
        states = graph.layer(states, f"layers.{number}", heads)
    states = graph.norm(states, "layer_norm")
    described = helper.make_graph(
        graph.nodes,
        "whisper-encoder",
        [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, None, None])],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, None, None])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    target.write_bytes(helper.make_model(described, opset_imports=opsets, ir_version=9).SerializeToString())


class _Graph:
    def __init__(self, tensor: Callable[[str], Any]) -> None:
        self.tensor = tensor
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self.nodes)}"
        domain = "com.microsoft" if operator in _FUSED else ""
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def constant(self, values: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def parameters(self, name: str) -> list[str]:
        return [self.constant(self.tensor(f"{name}.{part}")) for part in ("weight", "bias")]

    def norm(self, states: str, name: str) -> str:
        return self.add("LayerNormalization", states, *self.parameters(name))

    def layer(self, states: str, name: str, heads: int) -> str:
        normed = self._scaled(self.norm(states, f"{name}.self_attn_layer_norm"))
        queries, keys, values = (self._linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv")
        attended = self._scaled(self.add("MultiHeadAttention", queries, keys, values, num_heads=heads))
        states = self.add("Add", states, self._linear(attended, f"{name}.self_attn.out_proj"))
        normed = self._scaled(self.norm(states, f"{name}.final_layer_norm"))
        hidden = self._scaled(self.add("Gelu", self._linear(normed, f"{name}.fc1")), after_gelu=True)
        return self.add("Add", states, self._linear(hidden, f"{name}.fc2"))

    def _scaled(self, states: str, after_gelu: bool = False) -> tuple[str, str]:
        """Each frame over its largest value, and that value. One loud frame would else take all 8 bits."""
        sizes = states if after_gelu else self.add("Abs", states)
        largest = self.add("ReduceMax", sizes, self.constant(np.array([-1])))
        largest = self.add("Max", largest, self.constant(np.float32(_LOWEST_GELU)))
        return self.add("Div", states, largest), largest

    def _linear(self, scaled: tuple[str, str], name: str) -> str:
        frames, largest = scaled
        weight = self.tensor(f"{name}.weight").T
        steps = np.maximum(np.abs(weight).max(axis=0), 1e-8) / np.float32(127)
        rounded = np.round(weight / steps).astype(np.int8)
        product = self.add("DynamicQuantizeMatMul", frames, self.constant(rounded), self.constant(steps))
        product = self.add("Mul", product, largest)
        if name.endswith("k_proj"):  # Whisper's keys have no bias
            return product
        return self.add("Add", product, self.constant(self.tensor(f"{name}.bias")))
