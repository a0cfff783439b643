"""A summarizer as two ONNX graphs: the encoder, and one step of the decoder."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from onnx import TensorProto

from .graph_builder import GraphBuilder, Slicer


def encoder_graph(bart: Any) -> bytes:
    """From a text's embedded tokens to the keys and values that each decoder layer attends to."""
    graph, encoder = GraphBuilder(bart), bart.model.encoder
    hidden = graph.embed(encoder)
    for layer in encoder.layers:
        attention = layer.self_attn
        parts = [graph.linear(part, hidden) for part in _projections(attention)]
        attended, *_ = graph.attend(attention, parts)
        hidden = graph.add_attended(attention, layer.self_attn_layer_norm, hidden, attended)
        hidden = graph.feed_forward(layer, hidden)
    for index, layer in enumerate(bart.model.decoder.layers):
        attention = layer.encoder_attn
        for name, part in zip(_cached(index), _projections(attention)[1:], strict=True):
            graph.output(f"cross_{name}", graph.by_head(attention, graph.linear(part, hidden)))
    return graph.serialize()


def decoder_step_graph(bart: Any) -> bytes:
    """Gives each beam's likeliest next tokens, and its keys and values, for several texts at once.

    The linear layers take all beams together, which reads the weights once, and their integer
    sums are exact. Whatever could round differently in a batch is done for each text apart, so
    the graph is batch-invariant.
    """
    graph, decoder = GraphBuilder(bart), bart.model.decoder
    hidden, width = graph.embed(decoder), bart.config.d_model
    shared_embeddings, own_embeddings = map(graph.input, ("shared_embeddings", "own_embeddings"))
    # Where each text starts and ends among the beams, the source tokens and `own_embeddings`.
    beam_spans, source_spans, own_spans, parents, top_k, vocabulary_size = (
        graph.input(name, TensorProto.INT64)
        for name in (
            *("beam_spans", "source_spans", "own_spans"),
            *("parents", "top_k", "vocabulary_size"),
        )
    )

    def cross_attend(attention: Any, queries: str, cross: Sequence[str], cut: Slicer) -> str:
        # A text's beams attend as one sequence, and so share its keys.
        query = graph.reshape(cut(queries, beam_spans, 0), 1, -1, width)
        attended, *_ = graph.attend(attention, [query, *(cut(x, source_spans, 2) for x in cross)])
        return attended

    def score_tokens(last: str, cut: Slicer) -> str:
        rows = cut(last, beam_spans, 0)
        logits = [
            graph.node("MatMul", rows, shared_embeddings),
            graph.node("Gemm", rows, cut(own_embeddings, own_spans, 0), transB=1),
        ]
        scores = graph.node("LogSoftmax", graph.node("Concat", *logits, axis=1))
        return graph.widen(scores, vocabulary_size)

    for index, layer in enumerate(decoder.layers):
        names = _cached(index)
        past = [graph.node("Gather", graph.input(f"past_{name}"), parents) for name in names]
        parts = [graph.linear(part, hidden) for part in _projections(layer.self_attn)]
        attended, *present = graph.attend(layer.self_attn, parts, past)
        for name, value in zip(names, present, strict=True):
            graph.output(f"present_{name}", value)
        hidden = graph.add_attended(layer.self_attn, layer.self_attn_layer_norm, hidden, attended)
        attention, cross = layer.encoder_attn, [graph.input(f"cross_{name}") for name in names]
        queries = graph.linear(attention.q_proj, hidden)
        attended = graph.each(beam_spans, partial(cross_attend, attention, queries, cross))
        attended = graph.node("Reshape", attended, graph.node("Shape", hidden))
        hidden = graph.add_attended(attention, layer.encoder_attn_layer_norm, hidden, attended)
        hidden = graph.feed_forward(layer, hidden)
    last = graph.node("Gather", hidden, graph.constant(-1), axis=1)
    scores = graph.each(beam_spans, partial(score_tokens, last))
    scores = graph.node("Reshape", scores, graph.join(graph.constant([-1]), vocabulary_size))
    graph.output("log_probabilities", graph.node("TopK", scores, top_k, more=["top_indices"]))
    graph.output("choices", "top_indices", TensorProto.INT64)
    return graph.serialize()


def _cached(layer: int) -> tuple[str, str]:
    return f"keys.{layer}", f"values.{layer}"


def _projections(attention: Any) -> Sequence[Any]:
    return attention.q_proj, attention.k_proj, attention.v_proj
