"""A summarizer as two ONNX graphs: one reads a report, one writes the next token of each beam."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ...errors import InputError

# BART's few huge activations would blur a whole row, so each block has a scale of its own.
_BLOCK = 256
_INT8_ACTIVATIONS = 4
_FUSED = "com.microsoft"
_ACTIVATIONS = {"gelu": ("Gelu", _FUSED), "gelu_new": ("FastGelu", _FUSED), "relu": ("Relu", "")}

_Piece = Callable[[str, str, int], str]  # One report's part of a value, by its spans and an axis.


def encoder_graph(bart: Any) -> bytes:
    """From a report's embedded tokens to the keys and values that each decoder layer reads."""
    graph, encoder = _Graph(bart.config), bart.model.encoder
    hidden = graph.embed(encoder)
    for layer in encoder.layers:
        attention = layer.self_attn
        parts = [graph.linear(part, hidden) for part in _projections(attention)]
        attended, *_ = graph.attend(attention, parts)
        hidden = graph.add_attended(attention, layer.self_attn_layer_norm, hidden, attended)
        hidden = graph.feed_forward(layer, hidden)
    memory = [
        graph.by_head(layer.encoder_attn, graph.linear(part, hidden))
        for layer in bart.model.decoder.layers
        for part in _projections(layer.encoder_attn)[1:]
    ]
    return graph.finish(memory)


def decoder_step_graph(bart: Any) -> bytes:
    """Gives each beam's likeliest next tokens, for several reports at once, and its keys.

    Only the work on one row at a time is shared, which reads the weights once for all. The rest
    is done for each report apart, so its result is the same, to the bit, in any company.
    """
    graph, decoder = _Graph(bart.config), bart.model.decoder
    hidden = graph.embed(decoder)
    shared_tokens, own_tokens = graph.input(), graph.input()
    # Where each report starts and ends among the beams, the read tokens and `own_tokens`.
    beams, read, own = (graph.input(TensorProto.INT64) for _ in range(3))
    parents, wanted, widest = (graph.input(TensorProto.INT64) for _ in range(3))
    memory = [(graph.input(), graph.input()) for _ in decoder.layers]
    present, width = [], bart.config.d_model

    def attend_report(attention: Any, queries: str, keys: Sequence[str], piece: _Piece) -> str:
        # Its beams attend as one sequence, and so share its keys.
        query = graph.reshape(piece(queries, beams, 0), 1, -1, width)
        attended, *_ = graph.attend(attention, [query, *(piece(part, read, 2) for part in keys)])
        return graph.reshape(attended, -1, width)

    def score_tokens(last: str, piece: _Piece) -> str:
        rows = piece(last, beams, 0)
        logits = [
            graph.node("MatMul", rows, shared_tokens),
            graph.node("Gemm", rows, piece(own_tokens, own, 0), transB=1),
        ]
        return graph.widen(graph.node("LogSoftmax", graph.node("Concat", *logits, axis=1)), widest)

    for layer, keys in zip(decoder.layers, memory, strict=True):
        past = [graph.node("Gather", graph.input(), parents) for _ in range(2)]
        parts = [graph.linear(part, hidden) for part in _projections(layer.self_attn)]
        attended, *grown = graph.attend(layer.self_attn, parts, past)
        present += grown
        hidden = graph.add_attended(layer.self_attn, layer.self_attn_layer_norm, hidden, attended)
        queries = graph.linear(layer.encoder_attn.q_proj, hidden)
        attended = graph.each(beams, partial(attend_report, layer.encoder_attn, queries, keys))
        attended = graph.node("Reshape", attended, graph.node("Shape", hidden))
        norm = layer.encoder_attn_layer_norm
        hidden = graph.add_attended(layer.encoder_attn, norm, hidden, attended)
        hidden = graph.feed_forward(layer, hidden)
    last = graph.node("Gather", hidden, graph.constant(np.array(-1)), axis=1)
    scores = graph.each(beams, partial(score_tokens, last))
    scores = graph.node("Reshape", scores, graph.join(graph.constant(np.array([-1])), widest))
    best = graph.node("TopK", scores, wanted, more=["places"])
    return graph.finish([best, graph.node("Cast", "places", to=TensorProto.FLOAT), *present])


def _projections(attention: Any) -> Sequence[Any]:
    return attention.q_proj, attention.k_proj, attention.v_proj


def _array(parameter: Any) -> NDArray[np.float32]:
    return np.asarray(parameter.detach(), np.float32)


def _declared(name: str, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, None)


class _Graph:
    """Each method adds nodes for one torch module, and returns the name of their result."""

    def __init__(self, config: Any) -> None:
        if config.activation_function not in _ACTIVATIONS:
            raise InputError(f"A summarizer's activation must be one of {', '.join(_ACTIVATIONS)}.")
        self._activation = _ACTIVATIONS[config.activation_function]
        self._model = helper.make_model(
            onnx.GraphProto(name="summarizer"),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
        self._graph, self._numbers = self._model.graph, count()

    def finish(self, outputs: Sequence[str]) -> bytes:
        self._graph.output.extend(map(_declared, outputs))
        return bytes(self._model.SerializeToString())

    def input(self, kind: int = TensorProto.FLOAT) -> str:
        name = f"input{len(self._graph.input)}"
        self._graph.input.append(_declared(name, kind))
        return name

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str, more: Sequence[str] = (), **options: Any) -> str:
        name = f"value{next(self._numbers)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name, *more], **options))
        return name

    def embed(self, half: Any) -> str:
        scale = self.constant(np.array(half.embed_tokens.embed_scale, np.float32))
        tokens = self.node("Mul", self.input(), scale)
        table = self.constant(_array(half.embed_positions.weight[half.embed_positions.offset :]))
        positions = self.node("Gather", table, self.input(TensorProto.INT64))
        return self.add_norm(half.layernorm_embedding, tokens, positions)

    def linear(self, module: Any, hidden: str) -> str:
        weight = _array(module.weight)
        outputs, inputs = weight.shape
        blocks = np.pad(weight, [(0, 0), (0, -inputs % _BLOCK)]).reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        levels = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        stored = [self.constant(levels), self.constant(scales), "", ""]
        return self.node(
            "MatMulNBits",
            *[hidden, *stored, self.constant(_array(module.bias))],
            domain=_FUSED,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=_INT8_ACTIVATIONS,
        )

    def add_norm(self, norm: Any, hidden: str, update: str) -> str:
        stored = [self.constant(_array(part)) for part in (norm.weight, norm.bias)]
        total = self.node("Add", hidden, update)
        return self.node("LayerNormalization", total, *stored, epsilon=norm.eps)

    def feed_forward(self, layer: Any, hidden: str) -> str:
        operator, domain = self._activation
        wide = self.node(operator, self.linear(layer.fc1, hidden), domain=domain)
        return self.add_norm(layer.final_layer_norm, hidden, self.linear(layer.fc2, wide))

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

    def each(self, reports: str, work: Callable[[_Piece], str]) -> str:
        """What `work` gives for each row of `reports`, flat and end to end."""
        outer, self._graph = self._graph, onnx.GraphProto(name="report")
        place, going, so_far = (f"loop{next(self._numbers)}" for _ in range(3))
        kinds = TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT
        self._graph.input.extend(
            map(helper.make_tensor_value_info, (place, going, so_far), kinds, ([], [], None))
        )

        def piece(value: str, spans: str, axis: int) -> str:
            end = f"end{next(self._numbers)}"
            start = self.node("Split", self.node("Gather", spans, place), more=[end])
            return self.node("Slice", value, start, end, self.constant(np.array([axis])))

        outputs = self.node("Identity", going), self.join(so_far, self.reshape(work(piece), -1))
        self._graph.output.extend(map(_declared, outputs, kinds[1:]))
        body, self._graph = self._graph, outer
        trips = self.node("Squeeze", self.node("Shape", reports, end=1))
        return self.node("Loop", trips, "", self.constant(np.zeros(0, np.float32)), body=body)

    def widen(self, scores: str, width: str) -> str:
        """Adds impossible tokens."""
        missing = self.node("Sub", width, self.node("Shape", scores, start=1))
        pads = self.join(self.constant(np.zeros(3, np.int64)), missing)
        return self.node("Pad", scores, pads, self.constant(np.array(-np.inf, np.float32)))

    def join(self, *parts: str) -> str:
        return self.node("Concat", *parts, axis=0)

    def by_head(self, attention: Any, hidden: str) -> str:
        heads = self.reshape(hidden, 1, -1, attention.num_heads, attention.head_dim)
        return self.node("Transpose", heads, perm=[0, 2, 1, 3])

    def reshape(self, hidden: str, *shape: int) -> str:
        return self.node("Reshape", hidden, self.constant(np.array(shape)))
