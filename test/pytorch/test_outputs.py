"""Which tensors count as a model's outputs, what they are called, and that the caller's objects stay as they were."""

import dataclasses
from collections import deque, namedtuple
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch import nn

from ttnn_validate.pytorch import describe


@dataclasses.dataclass(frozen=True)
class Record:
    value: torch.Tensor


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


def circular(value):
    holder = SimpleNamespace(value=value)
    holder.itself = holder
    return holder


def ruined(x):
    """bfloat16 keeps nothing of it."""
    return (x + 4096) - 4096


def outputs_of(report):
    return [(output.index, output.label) for output in report.accuracy.outputs]


@pytest.mark.parametrize(
    "wrap",
    [Record, Slotted, circular, namedtuple("Pair", "value"), lambda value: deque([value]), lambda value: lambda: value],
)
def test_a_tensor_in_any_object_is_an_output(wrap, check):
    report = check(lambda x: (x.abs(), wrap(ruined(x))), torch.randn(32, 32), fix_budget=0)

    assert report.verdict == "fail", describe(report)
    assert [output.passed for output in report.accuracy.outputs] == [True, False]


def test_an_object_that_cannot_be_searched_does_not_pass(check):
    report = check(lambda x: (x.abs(), iter([ruined(x)])), torch.randn(32, 32))

    assert report.verdict == "incomplete"
    assert [finding.loc for finding in report.findings] == ["result[1] (list_iterator)"]


def test_outputs_go_by_the_models_names_and_numbers(check):
    def model(x):
        return {"logits": x.exp().lgamma() + 1, "states": [x.relu(), x.neg()], "extra": Record(x.abs())}

    report = check(model, torch.rand(4, 32) + 2)

    assert outputs_of(report) == [(0, "logits"), (1, "states[0]"), (2, "states[1]"), (3, "extra.value")]


def test_a_finding_numbers_an_output_as_the_model_does(check):
    report = check(lambda x: (x, x.lgamma(), ruined(x)), torch.rand(32, 32) + 1, fix_budget=0)

    assert outputs_of(report) == [(2, None)]
    assert "output 2" in describe(report) and "output 0" not in describe(report)


def test_the_operand_of_an_op_on_the_host_is_no_output_but_decides(check):
    report = check(lambda x: ruined(x).lgamma().neg(), torch.rand(32, 32) + 1, fix_budget=0)

    assert (report.verdict, outputs_of(report)) == ("fail", [(0, None)])
    assert "the operand of aten.lgamma" in describe(report)


def test_changed_buffers_come_after_the_results(check):
    report = check(nn.BatchNorm1d(32).train(), torch.randn(16, 32))

    assert outputs_of(report)[:3] == [(0, None), (1, "running_mean"), (2, "running_var")]


def test_a_buffer_that_is_assigned_anew_is_an_output(check):
    class Summing(nn.Module):
        def __init__(self):
            super().__init__()
            self.total = nn.Buffer(torch.zeros(32))

        def forward(self, x):
            self.total = self.total + x
            return x.abs()

    model = Summing()

    report = check(model, torch.randn(32))

    assert outputs_of(report) == [(0, None), (1, "total")] and not model.total.any()


def test_a_cache_is_checked_and_left_as_it_was(check):
    config = transformers.LlamaConfig(
        vocab_size=64, hidden_size=64, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2
    )
    model = transformers.LlamaModel(config).eval()
    with torch.no_grad():
        cache = model(torch.arange(5)[None]).past_key_values
    keys = cache.layers[0].keys
    before = keys.clone()

    report = check(model, {"input_ids": torch.tensor([[9]]), "past_key_values": cache})

    assert report.verdict == "pass", describe(report)
    assert [output.label.rpartition(".")[2] for output in report.accuracy.outputs] == [
        "last_hidden_state",
        "keys",
        "values",
    ]
    assert report.accuracy.outputs[1].shape == (1, 2, 6, 32)
    assert cache.layers[0].keys is keys and torch.equal(keys, before)


def test_what_a_model_leaves_in_an_argument_is_checked(check):
    def model(x, log):
        log.append(ruined(x))
        return x.abs()

    log = []

    report = check(model, (torch.randn(32, 32), log), fix_budget=0)

    assert (report.verdict, outputs_of(report), log) == ("fail", [(0, None), (1, "input_1[0]")], [])


class Remembering(nn.Module):
    def __init__(self, then_fails):
        super().__init__()
        self.then_fails = then_fails
        self.norm = nn.BatchNorm1d(32)
        self.state = SimpleNamespace(calls=0, seen=[])

    def forward(self, x):
        self.state.calls += 1
        self.state.seen.append(self.norm(x))
        if self.then_fails:
            raise ValueError("too late")
        return self.state.seen[-1]


@pytest.mark.parametrize(
    ("call", "then_fails", "verdict"),
    [
        (lambda model: model, False, "pass"),
        (lambda model: model, True, "invalid"),
        (lambda model: model.forward, False, "pass"),
        (lambda model: lambda x: model(x), False, "pass"),
        (lambda model: lambda x: model(x), True, "invalid"),
    ],
)
def test_a_model_that_keeps_state_is_left_as_it_was(call, then_fails, verdict, check):
    model = Remembering(then_fails)

    report = check(call(model), torch.randn(16, 32) + 1)

    assert report.verdict == verdict, describe(report)
    assert vars(model.state) == {"calls": 0, "seen": []}
    assert not model.norm.running_mean.any() and not model.norm.num_batches_tracked
