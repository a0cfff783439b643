"""Builds an int8 ONNX graph from BART's torch modules."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ...errors import InputError

_FUSED = "com.microsoft"
_ACTIVATIONS = {"gelu": ("Gelu", _FUSED), "gelu_new": ("FastGelu", _FUSED), "relu": ("Relu", "")}
# These activations are never below -0.17, so most of the 256 levels can go to positive values.
_LOWEST_ACTIVATION, _ACTIVATION_ZERO_POINT = -0.17, 32
_CALIBRATION_TOKENS, _COMMON_TOKENS = 64, 5000

Slicer = Callable[[str, str, int], str]  # One text's slice of a value, by its spans and an axis.


class _Quantized(NamedTuple):
    """A value in 8 bits. Each row has its own scale, so no row depends on another."""

    levels: str
    zero_point: str
    row_scales: str


def _array(parameter: Any) -> NDArray[np.float32]:
    return np.asarray(parameter.detach(), np.float32)


def _declared(name: str, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, None)


def quantize_weight(weight: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Levels, and a scale for each column.

    Without VNNI instructions, x86 adds the products of two neighbouring rows in 16 bits. Their
    levels sum to at most 128, so that this never saturates.
    """
    sizes = np.abs(np.concatenate([weight, weight[1:] + weight[:-1]]))
    scales = np.maximum(sizes.max(axis=0), 1e-12) / 127
    return np.rint(weight / scales).astype(np.int8), scales


def _smoothing(bart: Any) -> dict[Any, NDArray[np.float32]]:
    """For each layer norm, the factors that shrink its outlying channels, as in SmoothQuant.

    A few channels are huge whatever the text, so arbitrary tokens find them. The factors are
    powers of two, so that the last bits of the measurement seldom change an export.
    """
    config, factors = bart.config, {}

    def measure(norm: Any, inputs: Any, output: Any) -> None:
        size = output[0].square().mean(dim=0).sqrt().clamp_min(1e-3)
        factors[norm] = _array(size.rsqrt().log2().round().exp2())

    length = min(_CALIBRATION_TOKENS, config.max_position_embeddings) - 3
    words = np.random.default_rng(0).integers(min(config.vocab_size, _COMMON_TOKENS), size=length)
    tokens = torch.tensor([[config.eos_token_id, config.bos_token_id, *words, config.eos_token_id]])
    norms = [module for module in bart.modules() if isinstance(module, torch.nn.LayerNorm)]
    hooks = [norm.register_forward_hook(measure) for norm in norms]
    with torch.no_grad():
        bart.eval().model(tokens[:, 1:], decoder_input_ids=tokens[:, :-1])
    for hook in hooks:
        hook.remove()
    return factors


class GraphBuilder:
    """Each method adds nodes for one torch module, and returns the name of their result."""

    def __init__(self, bart: Any) -> None:
        if bart.config.activation_function not in _ACTIVATIONS:
            raise InputError(f"A summarizer's activation must be one of {', '.join(_ACTIVATIONS)}.")
        self._activation = _ACTIVATIONS[bart.config.activation_function]
        self._model = helper.make_model(
            onnx.GraphProto(name="summarizer"),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
        self._graph, self._numbers = self._model.graph, count()
        self._smoothing = _smoothing(bart)
        self._factors: dict[str, NDArray[np.float32]] = {}  # By the name of a layer norm's result.
        self._quantized: dict[str, _Quantized] = {}  # Several layers may take one value.

    def serialize(self) -> bytes:
        return bytes(self._model.SerializeToString())

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(_declared(name, kind))
        return name

    def output(self, name: str, value: str, kind: int = TensorProto.FLOAT) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(_declared(name, kind))

    def constant(self, value: Any, dtype: Any = None) -> str:
        name = f"constant{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def node(self, operator: str, *inputs: str, more: Sequence[str] = (), **options: Any) -> str:
        name = f"value{next(self._numbers)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name, *more], **options))
        return name

    def embed(self, half: Any) -> str:
        scale = self.constant(half.embed_tokens.embed_scale, np.float32)
        tokens = self.node("Mul", self.input("embeddings"), scale)
        table = self.constant(_array(half.embed_positions.weight[half.embed_positions.offset :]))
        positions = self.node("Gather", table, self.input("positions", TensorProto.INT64))
        return self.add_norm(half.layernorm_embedding, tokens, positions)

    def linear(self, module: Any, hidden: str, *, activated: bool = False) -> str:
        """In QDQ form, which a CPU fuses into one integer product and CUDA runs in floats."""
        if hidden not in self._quantized:
            self._quantized[hidden] = self._quantize(hidden, activated)
        levels, zero_point, row_scales = self._quantized[hidden]
        weight = (_array(module.weight) / self._factors.get(hidden, 1)).T
        stored = *quantize_weight(weight), np.zeros(weight.shape[1], np.int8)
        product = self.node(
            "MatMul",
            self.node("DequantizeLinear", levels, self.constant(1, np.float32), zero_point),
            self.node("DequantizeLinear", *map(self.constant, stored), axis=1),
        )
        scaled = self.node("Mul", product, row_scales)
        return self.node("Add", scaled, self.constant(_array(module.bias)))

    def _quantize(self, hidden: str, activated: bool) -> _Quantized:
        if hidden in self._factors:
            hidden = self.node("Mul", hidden, self.constant(self._factors[hidden]))
        zero = _ACTIVATION_ZERO_POINT if activated else 128
        least = -_LOWEST_ACTIVATION / zero if activated else 1e-12
        largest = self.node(
            "ReduceMax", hidden if activated else self.node("Abs", hidden), axes=[-1]
        )
        scales = self.node("Div", largest, self.constant(255 - zero, np.float32))
        scales = self.node("Max", scales, self.constant(least, np.float32))
        zero_point, one = self.constant(zero, np.uint8), self.constant(1, np.float32)
        levels = self.node("QuantizeLinear", self.node("Div", hidden, scales), one, zero_point)
        return _Quantized(levels, zero_point, scales)

    def add_norm(self, norm: Any, hidden: str, update: str) -> str:
        stored = [self.constant(_array(part)) for part in (norm.weight, norm.bias)]
        total = self.node("Add", hidden, update)
        normed = self.node("LayerNormalization", total, *stored, epsilon=norm.eps)
        self._factors[normed] = self._smoothing[norm]
        return normed

    def feed_forward(self, layer: Any, hidden: str) -> str:
        operator, domain = self._activation
        wide = self.node(operator, self.linear(layer.fc1, hidden), domain=domain)
        update = self.linear(layer.fc2, wide, activated=True)
        return self.add_norm(layer.final_layer_norm, hidden, update)

    def attend(self, attention: Any, parts: Sequence[str], past: Sequence[str] = ()) -> list[str]:
        """The heads' output, and with a `past` the keys and values that extend it."""
        present = [f"{name}+" for name in past]
        attended = self.node(
            "MultiHeadAttention",
            *[*parts, "", "", "", *past],
            more=present,
            domain=_FUSED,
            num_heads=attention.num_heads,
            unidirectional=int(bool(past)),
        )
        return [attended, *present]

    def add_attended(self, attention: Any, norm: Any, hidden: str, attended: str) -> str:
        return self.add_norm(norm, hidden, self.linear(attention.out_proj, attended))

    def each(self, texts: str, work: Callable[[Slicer], str]) -> str:
        """What `work` gives for each row of `texts`, flattened and concatenated."""
        outer, self._graph = self._graph, onnx.GraphProto(name="text")
        index, going, so_far = (f"loop{next(self._numbers)}" for _ in range(3))
        kinds = TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT
        self._graph.input.extend(
            map(helper.make_tensor_value_info, (index, going, so_far), kinds, ([], [], None))
        )

        def cut(value: str, spans: str, axis: int) -> str:
            end = f"end{next(self._numbers)}"
            start = self.node("Split", self.node("Gather", spans, index), more=[end])
            return self.node("Slice", value, start, end, self.constant([axis]))

        outputs = self.node("Identity", going), self.join(so_far, self.reshape(work(cut), -1))
        self._graph.output.extend(map(_declared, outputs, kinds[1:]))
        body, self._graph = self._graph, outer
        trips = self.node("Squeeze", self.node("Shape", texts, end=1))
        return self.node("Loop", trips, "", self.constant(np.zeros(0, np.float32)), body=body)

    def widen(self, scores: str, width: str) -> str:
        """Adds impossible tokens."""
        missing = self.node("Sub", width, self.node("Shape", scores, start=1))
        pads = self.join(self.constant(np.zeros(3, np.int64)), missing)
        return self.node("Pad", scores, pads, self.constant(-np.inf, np.float32))

    def join(self, *parts: str) -> str:
        return self.node("Concat", *parts, axis=0)

    def by_head(self, attention: Any, hidden: str) -> str:
        heads = self.reshape(hidden, 1, -1, attention.num_heads, attention.head_dim)
        return self.node("Transpose", heads, perm=[0, 2, 1, 3])

    def reshape(self, hidden: str, *shape: int) -> str:
        return self.node("Reshape", hidden, self.constant(shape))
