"""A small decoder in the style of Llama, as it reads a prompt. The locations in transformer.mlir point into this file.

Each call of `graph` adds one TTNN op. The choices that tt-mlir's optimizer would make are made by hand here: the
residual stream is interleaved in L1, the MLP's tensors are sharded in L1, and all else is in DRAM.
"""

from tracer import Graph, Memory, Value

LAYERS = 4
VOCABULARY = 2048
HIDDEN = 512
INTERMEDIATE = 1536
HEADS = 8
KEY_VALUE_HEADS = 2
HEAD_SIZE = HIDDEN // HEADS


def decoder(graph: Graph, tokens: int) -> Value:
    """Gives the logits of the next token, and fills each layer's key-value cache."""
    token_ids = graph.token_ids("input_ids", (1, tokens))
    angles = graph.input("rotary_angles", (1, 1, tokens, HEAD_SIZE))
    cos = graph.unary("rotary.cos", "cos", angles)
    sin = graph.unary("rotary.sin", "sin", angles)
    x = graph.embedding("embed_tokens", token_ids, VOCABULARY, HIDDEN)
    for layer in range(LAYERS):
        with graph.scope(f"layers.{layer}"):
            x = decoder_layer(graph, x, cos, sin)
    last = graph.slice("last_token", x, axis=1, start=tokens - 1, stop=tokens)
    last = graph.rms_norm("norm", last)
    return graph.linear("lm_head", last, VOCABULARY)


def decoder_layer(graph: Graph, x: Value, cos: Value, sin: Value) -> Value:
    normed = graph.rms_norm("input_norm", x)
    with graph.scope("attention"):
        attended = attention(graph, normed, cos, sin)
    x = graph.binary("attention_residual", "add", x, attended, Memory.L1)
    normed = graph.rms_norm("mlp_norm", x)
    with graph.scope("mlp"):
        mixed = mlp(graph, normed)
    return graph.binary("mlp_residual", "add", x, mixed, Memory.L1)


def attention(graph: Graph, x: Value, cos: Value, sin: Value) -> Value:
    fused = graph.linear("qkv_proj", x, (HEADS + 2 * KEY_VALUE_HEADS) * HEAD_SIZE)
    query, key, value = graph.split_heads("split_heads", fused, HEADS, KEY_VALUE_HEADS)
    with graph.scope("rotate_query"):
        query = rotate(graph, query, cos, sin)
    with graph.scope("rotate_key"):
        key = rotate(graph, key, cos, sin)
    graph.fill_cache("key_cache", key)
    graph.fill_cache("value_cache", value)
    heads = graph.causal_attention("sdpa", query, key, value)
    joined = graph.join_heads("join_heads", heads)
    return graph.linear("o_proj", joined, HIDDEN)


def rotate(graph: Graph, x: Value, cos: Value, sin: Value) -> Value:
    """The rotary position embedding."""
    first = graph.slice("first_half", x, axis=3, start=0, stop=HEAD_SIZE // 2)
    second = graph.slice("second_half", x, axis=3, start=HEAD_SIZE // 2, stop=HEAD_SIZE)
    negated = graph.unary("negate", "neg", second)
    turned = graph.concat("turn", negated, first, axis=3)
    along = graph.binary("times_cos", "multiply", x, cos)
    across = graph.binary("times_sin", "multiply", turned, sin)
    return graph.binary("sum", "add", along, across)


def mlp(graph: Graph, x: Value) -> Value:
    gate = graph.linear("gate_proj", x, INTERMEDIATE, Memory.L1_SHARDED)
    gate = graph.unary("act", "silu", gate, Memory.L1_SHARDED)
    up = graph.linear("up_proj", x, INTERMEDIATE, Memory.L1_SHARDED)
    gated = graph.binary("gated", "multiply", gate, up, Memory.L1_SHARDED)
    gated = graph.move("gated_to_dram", gated, Memory.DRAM)
    return graph.linear("down_proj", gated, HIDDEN)
