"""Each lowering runs on TT-NN's mock, and in emulation gives what PyTorch does."""

import pytest
import torch
from torch.nn import functional as F

from ttnn_validate.pytorch import Backend, describe

aten = torch.ops.aten


def real(*shape):
    return lambda: torch.randn(shape)


def positive(*shape):
    return lambda: torch.rand(shape) * 0.8 + 0.1


def whole(*shape, low=-2000, high=2000):
    """Most are integers that bfloat16 cannot hold."""
    return lambda: torch.randint(low, high, shape)


def below(high, *shape):
    return whole(*shape, low=0, high=high)


def mask(*shape):
    return lambda: torch.rand(shape) < 0.5


def quarters(*shape):
    """Exact in bfloat16, for ops that jump."""
    return lambda: torch.randint(-20, 21, shape) / 4


def distinct(*shape):
    return lambda: (torch.randperm(torch.Size(shape).numel()) % 251 - 125.0).reshape(shape)


X, IMAGE, HEADS = real(3, 40), real(2, 16, 12, 10), real(2, 4, 9, 16)
UNARY = "abs asinh atan cos cosh erf erfc exp exp2 expm1 neg relu selu sigmoid sin sinh square tanh"
ON_FRACTIONS = "acos asin atanh log log10 log1p log2 logit reciprocal rsqrt sqrt tan"
ACTIVATIONS = "celu elu gelu glu hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu6 silu softplus softsign"

CASES = {
    **{name: (getattr(torch, name), X) for name in UNARY.split()},
    **{name: (getattr(torch, name), positive(3, 40)) for name in ON_FRACTIONS.split()},
    **{name: (getattr(F, name), X) for name in ACTIVATIONS.split()},
    **{name: (getattr(torch, name), quarters(3, 40)) for name in ("ceil", "floor", "frac", "round", "sign", "trunc")},
    **{name: (getattr(torch, name), X, real(40)) for name in ("add", "atan2", "maximum", "minimum", "mul", "sub")},
    **{name: (getattr(torch, name), quarters(3, 40), quarters(3, 1)) for name in ("eq", "ge", "gt", "le", "lt", "ne")},
    "acosh": (lambda x: (x + 2).acosh(), positive(3, 40)),
    "gelu tanh": (lambda x: F.gelu(x, approximate="tanh"), X),
    "scalars": (lambda x: (2 - x) * 3 / 7 + torch.add(x, x, alpha=0.5), X),
    "no dimensions": (lambda x, y: (x * y + 1).exp(), real(), real()),
    "broadcast of rank 6": (torch.add, real(2, 1, 3, 1, 4, 5), real(1, 2, 3, 2, 1, 5)),
    "powers": (lambda x, y: (x**2, x**-0.5, 2**x, x**y), positive(3, 40), X),
    "clamps": (lambda x, y: (x.clamp(-1, 1), x.clamp(min=0.1), x.clamp_max(0), x.clamp(y, y + 1)), X, X),
    "not finite": (lambda x: ((1 / x).isinf(), (x / x).isnan(), (1 / x).isfinite()), quarters(3, 40)),
    "divisions": (lambda x: (x // 1.5, x % 1.5, x.fmod(1.5), x.div(2, rounding_mode="trunc")), quarters(3, 40)),
    "integer arithmetic": (lambda a, b: (a + b, a * b - 1, -a, a.abs(), a // 7, a % 7, a**2), whole(3, 40), whole(40)),
    "integer bounds": (lambda a, b: (a.clamp(-999, 999), a.minimum(b), a.clamp_min(1)), whole(3, 40), whole(40)),
    "integer comparisons": (lambda a: (a == a + 1, a < 1001, a >= 0.5), whole(3, 40)),
    "integer bits": (lambda a, b: (a & b, a | 5, a ^ b, ~a), whole(3, 40), whole(3, 40)),
    "masks": (lambda a, b: (a & b, a | b, a ^ b, ~a, a + b, a.logical_and(b.long())), mask(3, 40), mask(40)),
    "conversions": (lambda x, a: (x.long(), x.bool(), a.float(), a.bool(), x.half()), quarters(3, 40), whole(3, 40)),
    "where": (lambda m, x, a: (x.where(m, 1), a.where(m, -a), m.where(~m, m)), mask(40), X, whole(3, 40)),
    "lowest number": (lambda m, x: x.masked_fill(m, torch.finfo().min).softmax(0), mask(3, 40), X),
    "triangles": (lambda x: x.tril() - x.triu(2), real(2, 9, 9)),
    "views": (lambda x: x.view(8, -1).t().unsqueeze(0).squeeze().reshape(4, 6, 5), X),
    "permutes": (lambda x, a: (x.permute(5, 0, 3, 1, 4, 2), a.transpose(0, 2)), real(2, 3, 2, 4, 5, 6), whole(2, 3, 4)),
    "expands": (lambda x: (x.expand(2, 3, 5, 40), x.repeat(2, 1, 2), x.repeat_interleave(2, 0)), real(3, 1, 40)),
    "slices": (lambda x: (x[1:, :, -5:, 1::3], x[-1], x[..., 2], x[:, 100:]), IMAGE),
    "splits": (lambda x: (*x.split(15, 1), *x.split([1, 2]), x.chunk(2, -1)[1], *x.unbind()), X),
    "joins": (lambda x, a: (torch.cat([x, x[:0], a]), torch.stack([x, x], -1)), X, whole(2, 40)),
    "pads": (lambda x: (F.pad(x, (1, 2, -1, 3), value=2), F.pad(x, (0, 0, 0, 0, 1, 0))), IMAGE),
    "pads of other modes": (lambda x: [F.pad(x, (1, 2, 2, 0), m) for m in ("reflect", "replicate", "circular")], IMAGE),
    "flips and rolls": (lambda x: (x.flip(1, 3), x.roll((2, -1), (1, 2))), IMAGE),
    "shuffles": (lambda x: (F.pixel_shuffle(x, 2), F.pixel_unshuffle(x, 2)), IMAGE),
    "windows": (lambda x: (x.unfold(2, 3, 2), x.diagonal(1, 2, 3), F.unfold(x, 2)), IMAGE),
    "strides": (lambda x: (x.as_strided((40, 2, 3), (1, 0, 40)), x.t().as_strided((5,), (7,), 3)), X),
    "writes at strides": (lambda x, y: x.as_strided_scatter(y, (5,), (7,), 3), X, real(5)),
    "uninitialized memory": (lambda x: x.new_empty(50, 50), X),
    "writes to slices": (
        lambda x, y: (x.slice_scatter(y, 1, 5, 25), x.select_scatter(y[0].repeat(2), 0, -1)),
        X,
        real(3, 20),
    ),
    "writes to every other": (lambda x, y: x.slice_scatter(y, 1, 0, None, 2), X, real(3, 20)),
    "fills": (lambda x: (x + torch.ones_like(x), x.new_full((2, 3), 7), x.clone().fill_(x[0, 0])), X),
    "sequences": (lambda: (torch.arange(3, 900, 7), torch.arange(0, 1, 0.125), torch.eye(3), torch.linspace(0, 1, 9)),),
    "embedding": (F.embedding, below(1000, 2, 7), real(1000, 48)),
    "index_select": (lambda x, a, i: (x.index_select(2, i), a.index_select(0, i)), IMAGE, whole(12), below(12, 5)),
    "subscripts": (
        lambda x, i, j: (x[:, i], x[:, i, j], x[:, i, :, j]),
        IMAGE,
        whole(3, 1, low=-9, high=9),
        below(9, 4),
    ),
    "subscripts of every dimension": (lambda m, i, j: m[i, j], mask(5, 9), below(5, 2, 1, 1), below(9, 7)),
    "writes at indices": (lambda x, y, i: x.index_put((i,), y, accumulate=True), X, real(5, 40), below(3, 5)),
    "writes under a mask": (lambda x, m: x.index_put((m,), torch.tensor(2.0)), X, mask(3)),
    "gather": (lambda x, i: (x.gather(1, i), x[0].gather(0, i[0])), X, below(40, 2, 7)),
    "scatters": (lambda x, i: (x.scatter(1, i, 1.5), x.scatter_add(1, i, x)), X, below(40, 2, 7)),
    "scatter_reduce": (lambda x, i: x.scatter_reduce(1, i, x, "sum", include_self=False), X, below(40, 3, 7)),
    "matmuls": (lambda a, b: (a @ b, a[0] @ b[0], a[0, 0] @ b[0], a @ b[0, :, 0]), real(2, 5, 40), real(2, 40, 7)),
    "linear": (lambda x, w, b: (F.linear(x, w, b), F.linear(x[0, 0], w)), real(2, 5, 40), real(7, 40), real(7)),
    "addmm": (lambda c, a, b: torch.addmm(c, a, b, beta=0.5, alpha=2), real(3, 7), X, real(40, 7)),
    "baddbmm": (torch.baddbmm, real(2, 1, 7), real(2, 5, 40), real(2, 40, 7)),
    "einsum": (lambda a, b: torch.einsum("bhqd,bhkd->bhqk", a, b), HEADS, HEADS),
    "sums": (lambda x: (x.sum(), x.sum(1), x.mean((0, 2), True), x.mean(-1), x.logsumexp(1)), positive(2, 16, 12, 10)),
    "integer sums": (lambda a, m: (a.sum(1), a.cumsum(1), m.sum(), a.amax(0)), whole(3, 40), mask(3, 40)),
    "extremes": (
        lambda x: (x.max(), x.amin((0, 1)), *x.max(1), *x.min(0, True), x.argmax(), x.argmin(1)),
        distinct(4, 9, 5),
    ),
    "quantifiers": (lambda m: (m.any(), m.all(0), m.any(1, True)), mask(2, 40)),
    "products": (lambda x: (x.prod(0), x.cumprod(0), x.cumsum(1)), X),
    "spreads": (lambda x: (x.var(1), x.std(0, correction=0), x.norm(dim=1), x.norm(1), F.normalize(x)), X),
    "ranks": (lambda x: (*x.sort(), *x.topk(2, 0), x.argsort(descending=True)), distinct(3, 40)),
    "ranks of integers": (lambda a: (*a.sort(stable=True), a.topk(3).values), whole(3, 40)),
    "histogram": (lambda a, x: (a.float().histc(300, 0, 299), x.histc(7, -3, 4)), below(320, 900), quarters(3, 40)),
    "complex rotations": (
        lambda x, a: torch.view_as_real(torch.view_as_complex(x) * torch.polar(torch.ones_like(a), a)[None, 1:].conj()),
        real(3, 4, 8, 2),
        real(5, 8),
    ),
    "complex operands": (
        lambda x, z: torch.view_as_real(x.cfloat() * (x * z) * 2j),
        X,
        lambda: torch.randn(40, dtype=torch.cfloat),
    ),
    "softmax": (lambda x: (x.softmax(-1), x.softmax(1), x.log_softmax(2), x[0, 0, 0].softmax(0)), IMAGE),
    "cross entropy": (F.cross_entropy, X, below(40, 3)),
    "layer_norm": (lambda x, w: (F.layer_norm(x, (12, 10), w, w), F.layer_norm(x, (10,))), IMAGE, real(12, 10)),
    "rms_norm": (lambda x, w: (F.rms_norm(x, (40,), w, 1e-6), F.rms_norm(x, (40,))), X, real(40)),
    "group_norm": (lambda x, w: (F.group_norm(x, 4, w, w), F.instance_norm(x)), IMAGE, real(16)),
    "batch_norm": (
        lambda x, w, v: (F.batch_norm(x, w, v, w, w), F.batch_norm(x[..., 0, 0], w, v)),
        IMAGE,
        real(16),
        positive(16),
    ),
    "attention": (F.scaled_dot_product_attention, HEADS, HEADS, HEADS),
    "causal attention": (
        lambda q, k: F.scaled_dot_product_attention(q, k, k, is_causal=True, enable_gqa=True),
        HEADS,
        real(2, 2, 9, 16),
    ),
    "attention with hidden rows": (F.scaled_dot_product_attention, HEADS, HEADS, HEADS, mask(2, 1, 9, 1)),
    "conv1d": (lambda x, w: F.conv1d(x, w, stride=2, padding=1), real(2, 16, 30), real(8, 16, 3)),
    "conv2d": (lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2), IMAGE, real(8, 8, 3, 2), real(8)),
    "conv3d": (lambda x, w, b: F.conv3d(x, w, b, 2, 1), real(1, 8, 5, 6, 6), real(16, 8, 3, 3, 3), real(16)),
    "conv_transpose2d": (lambda x, w, b: F.conv_transpose2d(x, w, b, 2, 1, 1), IMAGE, real(16, 8, 3, 3), real(8)),
    "conv_transpose3d": (lambda x, w: F.conv_transpose3d(x, w, None, 2, 1), real(1, 4, 3, 4, 5), real(4, 2, 3, 3, 2)),
    "max pools": (
        lambda x: (F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 3, 2, ceil_mode=True), F.max_pool1d(x[0], 2)),
        IMAGE,
    ),
    "average pools": (lambda x: (F.avg_pool2d(x, 2), F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)), IMAGE),
    "pools as products": (lambda x: (F.avg_pool2d(x, 3, 2, 1, True, divisor_override=5), F.avg_pool3d(x, 2)), IMAGE),
    "distances": (lambda a, b: (torch.cdist(a, b), torch.cdist(a, b, 1)), X, real(5, 40)),
    "masked_scatter": (torch.masked_scatter, X, mask(40), real(120)),
    "embedding_bag": (lambda i, w: F.embedding_bag(i, w, torch.tensor([0, 3, 3, 7])), below(50, 9), real(50, 32)),
    "adaptive pools": (lambda x: (F.adaptive_avg_pool2d(x, (5, 7)), F.adaptive_avg_pool2d(x, 1)), IMAGE),
    "upsampling": (lambda x: [F.interpolate(x, (20, 17), mode=m) for m in ("nearest", "bilinear", "bicubic")], IMAGE),
    "sampling a wide image": (
        lambda x, grid: F.grid_sample(x, grid / 8, align_corners=False),
        real(1, 2, 3, 999),
        quarters(1, 4, 4, 2),
    ),
    "upsampling a signal": (
        lambda x: F.interpolate(x, scale_factor=1.5, mode="linear", align_corners=True),
        real(2, 3, 8),
    ),
}

DIFFERENTIABLE = {
    "conv2d": (lambda x, w, b: F.conv2d(x, w, b, 2, 1, 1, 2), IMAGE, real(8, 8, 3, 3), real(8)),
    "conv1d": (lambda x, w: F.conv1d(x, w, padding=1), real(2, 16, 30), real(8, 16, 3)),
    "conv_transpose2d": (lambda x, w: F.conv_transpose2d(x, w, None, 2), IMAGE, real(16, 8, 2, 2)),
    "max_pool2d": (lambda x: F.max_pool2d(x, 3, 2, 1), distinct(2, 16, 12, 10)),
    "average pools": (lambda x: F.adaptive_avg_pool2d(F.avg_pool2d(x, 3, 2, 1, False, False), 4), IMAGE),
    "upsampling": (lambda x: F.interpolate(x, (24, 20), mode="bilinear"), IMAGE),
    "activations": (lambda x: F.gelu(x) + F.silu(x) + x.tanh() + x.sigmoid() + x.relu() + F.elu(x), X),
    "softmax": (lambda x: x.softmax(-1) + x.log_softmax(0), X),
    "batch_norm": (lambda x, w: F.batch_norm(x, None, None, w, w, training=True), IMAGE, real(16)),
    "group_norm": (lambda x, w: F.group_norm(x, 4, w, w), IMAGE, real(16)),
    "attention": (lambda q, k: F.scaled_dot_product_attention(q, k, k, is_causal=True), HEADS, HEADS),
    "embedding": (F.embedding, below(50, 2, 7), real(50, 48)),
    "slices": (lambda x: torch.cat([x[1, ::2], x[:, 3], x.split(8, 1)[1].flatten()]), X),
    "cross entropy": (F.cross_entropy, X, below(40, 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_lowering(name, check):
    function, *makers = CASES[name]

    report = check(function, [make() for make in makers])

    assert report.verdict == "pass" and not report.findings, describe(report)
    assert any(row.golden == "given" for row in report.accuracy.ops)


def test_batch_norm_always_has_the_weight_and_bias_that_tt_mlir_s_verifier_reads(check, tmp_path):
    model = torch.nn.BatchNorm2d(16, affine=False).eval()

    report = check(model, IMAGE(), mlir=tmp_path / "model.mlir")

    assert report.verdict == "pass", describe(report)
    assert "operandSegmentSizes = array<i32: 1, 1, 1, 1, 1>" in (tmp_path / "model.mlir").read_text()


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradient(name):
    function, *makers = DIFFERENTIABLE[name]
    inputs = [tensor.requires_grad_(tensor.is_floating_point()) for tensor in (make() for make in makers)]
    backend = Backend(raises=False)

    result = torch.compile(function, backend=backend, fullgraph=True)(*inputs)
    result.backward(torch.randn(result.shape))

    assert [report.file for report in backend.reports] == ["forward", "backward"]
    for report in backend.reports:
        assert report.verdict == "pass" and not report.findings, describe(report)


def test_complex_numbers_that_the_host_needs_are_made_there_from_checked_operands(check):
    report = check(lambda x: torch.fft.irfft(torch.view_as_complex(x.exp()) * 2), torch.randn(3, 8, 2))

    assert report.verdict == "incomplete"
    assert [finding.op for finding in report.findings] == ["aten.view_as_complex", "aten.mul.Tensor", "aten.fft_irfft"]
