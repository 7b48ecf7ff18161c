"""A model does not fail over a choice of our lowering, and the report says what was chosen in its place."""

from functools import partial

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from ttnn_validate.pytorch import Backend, ModelOptions, describe
from ttnn_validate.pytorch.capture import export_graph
from ttnn_validate.pytorch.choices import Choices
from ttnn_validate.pytorch.lower_graph import lower_graph
from ttnn_validate.pytorch.values import ModelValues


def long_filter():
    """Like wav2vec2's positional embedding. Its sums do not fit in L1 as float32."""
    return nn.Conv1d(48, 48, 128, padding=64)


def fallback_notes(report):
    return [note for note in report.notes if "usual lowering" in note]


def test_a_config_that_does_not_fit_gives_way_to_one_that_does(check, tmp_path):
    model = nn.Sequential(long_filter(), nn.Conv1d(48, 48, 1), long_filter())

    report = check(model, torch.randn(1, 48, 24), mlir=tmp_path / "model.mlir")

    assert report.verdict == "pass" and not report.findings, describe(report)
    (note,) = fallback_notes(report)
    assert '"0/aten.conv1d" and 1 other op' in note and "L1" in note and "fp32_accumulation=False" in note
    convolutions = [line for line in (tmp_path / "model.mlir").read_text().splitlines() if '"ttnn.conv2d"' in line]
    assert ["fp32_dest_acc_en = true" in line for line in convolutions] == [False, True, False]


def test_a_compiled_model_keeps_the_choice_for_later_calls():
    backend = Backend()
    compiled = torch.compile(long_filter().requires_grad_(False), backend=backend)
    x = torch.randn(1, 48, 24)

    first, second = compiled(x), compiled(x)

    (report,) = backend.reports
    assert fallback_notes(report) and torch.equal(first, second)


REFUSED = {
    "a matrix product of": lambda: (nn.Conv1d(1, 514, 2048, 512), torch.randn(1, 1, 16000)),
    "products and a softmax": lambda: (F.scaled_dot_product_attention, [torch.randn(1, 1, 8, 4096)] * 3),
    "sorts": lambda: (lambda x: x.topk(5000).values, torch.randn(20000)),
    "joins copies": lambda: (lambda x: x.repeat(1, 3), torch.randn(2, 500001)),
    "by index": lambda: (lambda x: x[:, 1::2], torch.randn(2, 400001)),
}


@pytest.mark.parametrize("words", REFUSED)
def test_an_op_that_ttnn_refuses_is_made_of_others(words, check):
    report = check(*REFUSED[words](), enable_golden=False)

    assert report.verdict == "pass", describe(report)
    assert words in "".join(fallback_notes(report))


def test_a_refusal_stands_if_nothing_else_runs(check):
    model = nn.Sequential(long_filter(), nn.Unflatten(2, (5, 5)), nn.ZeroPad2d(99), nn.MaxPool2d(2, dilation=200))

    report = check(model, torch.randn(1, 48, 24), enable_golden=False)

    assert (report.verdict, [finding.op for finding in report.findings]) == ("fail", ["ttnn.max_pool2d"])
    assert len(fallback_notes(report)) == 1


class Insisting(Choices):
    """Takes an alternative whether or not TT-NN needs it, so that small operands can test it."""

    def __init__(self, words):
        super().__init__()
        self.words = words

    def concern(self, place):
        return True

    def choose(self, signature, place, alternatives, trial):
        found = next((one for one in alternatives if self.words in one.summary and trial(one)), None)
        self.taken[signature] = found
        return found


def windows(function, *shapes, **keywords):
    return "a matrix product of", partial(function, **keywords), *shapes


SAME_MEANING = {
    "conv1d": windows(F.conv1d, (2, 6, 20), (9, 2, 5), (9,), stride=2, padding=3, groups=3),
    "conv2d": windows(F.conv2d, (2, 4, 9, 11), (6, 4, 3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 3)),
    "transposed": windows(
        F.conv_transpose2d, (2, 4, 5, 6), (4, 3, 3, 2), (6,), stride=(3, 2), padding=1, output_padding=1, groups=2
    ),
    "topk": ("sorts", lambda x: (x.topk(3, 0).values, x.topk(2, largest=False).values), (9, 7)),
    "repeat": ("joins copies", lambda x: x.repeat(2, 1, 3), (4, 5)),
    "slice": ("by index", lambda x: x[:, -8:-1:3], (4, 10, 3)),
    "avg_pool2d": ("two matrix products", lambda x: F.avg_pool2d(x, 3, 2, 1), (1, 4, 9, 9)),
    "norms": ("plain ops", lambda x: F.rms_norm(F.layer_norm(x, (9,)), (9,), eps=1e-6).softmax(0), (4, 9)),
    "float32": ("not in float32", lambda x: x.bfloat16().float().exp(), (4, 9)),
}


@pytest.mark.parametrize("name", SAME_MEANING)
def test_an_alternative_means_the_same(name):
    words, function, *shapes = SAME_MEANING[name]
    inputs = [torch.randn(shape) for shape in shapes]
    choices = Insisting(words)

    lowered = lower_graph(export_graph(function, inputs, {}), ModelOptions(), choices=choices)

    assert any(choices.taken.values()) and not any(step.on_host for step in lowered.steps)
    expected = function(*inputs)
    expected = expected if isinstance(expected, tuple) else (expected,)
    torch.testing.assert_close(tuple(ModelValues(lowered).emulated()), expected, atol=0.06, rtol=0.02)
