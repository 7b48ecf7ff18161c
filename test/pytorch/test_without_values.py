"""Whether a model fits: checks from shapes alone, and the search for the largest size."""

import pytest
import torch
import transformers
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode

from ttnn_validate import Validator
from ttnn_validate.ir.printer import print_program
from ttnn_validate.model.errors import UsageError
from ttnn_validate.model.types import Buffer
from ttnn_validate.pytorch import Backend, ModelOptions, describe, largest
from ttnn_validate.pytorch.capture import export_graph
from ttnn_validate.pytorch.lower_graph import lower_graph

GIB = 1 << 30


def dram_peak(report):
    peak = next(peak for peak in report.memory.peaks if peak.buffer is Buffer.DRAM)
    return peak.size * report.memory.region(Buffer.DRAM).banks


@pytest.mark.parametrize("place", [lambda: torch.device("meta"), FakeTensorMode])
def test_a_model_without_weights_gets_a_verdict_and_peaks(place, check):
    with place():
        model, x = nn.Linear(2048, 2048), torch.empty(32, 2048)
        within = check(model, x, cache=False)
    weight = model.weight

    report = check(model, x)

    assert (report.verdict, report.accuracy) == ("pass", None), describe(report)
    assert dram_peak(report) == dram_peak(within) == pytest.approx(2 * 2048 * 2048, rel=0.1)
    assert "values not checked" in describe(report) and "a direct lowering" in describe(report)
    assert model.weight is weight


@pytest.mark.parametrize("options", [{"enable_golden": False}, {"options": ModelOptions(check_values=False)}])
def test_values_can_be_turned_off(options, check):
    report = check(lambda x: (x + 4096) - 4096, torch.randn(32, 32), **options)

    assert (report.verdict, report.accuracy) == ("pass", None) and report.memory


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_the_weights_that_a_function_uses_go_by_its_variables(device, check, tmp_path):
    encoder, scale = nn.Sequential(nn.Linear(32, 32, device=device)), torch.ones(32, device=device)

    report = check(lambda x: encoder(x) * scale, torch.ones(4, 32), mlir=tmp_path / "model.mlir")

    assert report.verdict == "pass", describe(report)
    assert 'ttir.name = "encoder.0.weight"' in (tmp_path / "model.mlir").read_text()


def test_a_module_may_keep_a_tensor_that_is_no_buffer(check):
    class Scaled(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = torch.empty(32, device="meta")

        def forward(self, x):
            return x * self.scale

    report = check(Scaled(), torch.ones(4, 32))

    assert (report.verdict, report.accuracy) == ("pass", None), describe(report)


def test_memory_can_be_turned_off_too(check):
    assert check(torch.relu, torch.empty(32, device="meta"), memory=False).memory is None


def test_values_cannot_be_asked_of_a_model_that_has_none(check):
    with pytest.raises(UsageError, match="'enable_golden' needs values"):
        check(torch.relu, torch.empty(32, device="meta"), enable_golden=True)


def test_all_weights_stay_in_dram_in_their_format(check):
    with torch.device("meta"):
        model = nn.Sequential(*(nn.Linear(16384, 16384, bias=False) for _ in range(26)))
        x = torch.empty(32, 16384)

    wide = check(model, x, fix_budget=0)
    narrow = check(model, x, weight_format="bfp8")

    assert (wide.verdict, wide.findings[0].kind) == ("fail", "dram_oom")
    # A block of 16 has 16 bytes and an exponent.
    assert narrow.verdict == "pass" and dram_peak(narrow) == pytest.approx(6.5 * GIB * 17 / 16, rel=0.01)


def test_a_decoder_becomes_the_same_program_with_values_and_without():
    config = transformers.LlamaConfig(
        vocab_size=64, hidden_size=64, intermediate_size=96, num_hidden_layers=1, num_attention_heads=2
    )
    config.tie_word_embeddings = True

    def program(device):
        with torch.device(device):
            model, tokens = transformers.LlamaForCausalLM(config).eval(), torch.ones(1, 40, dtype=torch.long)
        return print_program(lower_graph(export_graph(model, [tokens], {}), ModelOptions()).program)

    assert program("meta") == program("cpu")


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[x > 0].exp(),
        lambda x: x * x.sum().item(),
        lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)).exp(),
    ],
)
def test_what_depends_on_values_does_not_pass(function, check):
    report = check(function, torch.empty(4, 32, device="meta"))

    assert report.verdict == "incomplete", describe(report)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@torch.no_grad()
def test_a_compiled_model_then_gives_pytorchs_results(device, tmp_path):
    model, x = nn.Sequential(nn.Linear(32, 8, device=device)), torch.ones(4, 32, device=device)
    backend = Backend(enable_golden=False, mlir=tmp_path / "model.mlir")

    result = torch.compile(model, backend=backend)(x)

    assert [(report.verdict, report.accuracy) for report in backend.reports] == [("pass", None)]
    assert 'ttir.name = "0.weight"' in (tmp_path / "model.mlir").read_text()
    assert result.shape == (4, 8) and (result.is_meta or torch.equal(result, model(x)))


@pytest.fixture(scope="module")
def search():
    with Validator() as validator:
        yield lambda *arguments, **options: largest(*arguments, validator=validator, **options)


def test_the_largest_size_is_the_last_that_fits(search):
    # Each takes 1 GiB on the device, and so does its result. An N150 has just under 12.
    found = search(torch.relu, lambda count: torch.randn(count, 1 << 15, 1 << 14))

    assert (found.size, found.report.verdict, found.next_size) == (5, "pass", 6)
    assert found.next_report.findings[0].kind == "dram_oom"
    assert all(words in str(found) for words in ("size 5 passes", "size 6 fails", "dram_oom", "a direct lowering"))


def test_only_multiples_within_the_bounds_are_tried(search):
    tried = []

    def make_inputs(size):
        tried.append(size)
        return torch.ones(size)

    found = search(torch.relu, make_inputs, least=40, most=200, step=32)

    assert (tried, found.size, found.next_size) == ([64, 128, 192], 192, None)


def test_a_limit_of_the_model_itself_stops_the_search(search):
    positions = torch.ones(3, 32)

    found = search(lambda x: x + positions[: len(x)], lambda size: torch.ones(size, 32), least=2)

    assert (found.size, found.next_report.verdict) == (3, "invalid")
    assert "size 4 could not be checked" in str(found)


def test_inputs_that_need_values_to_be_made_get_them(search):
    assert search(torch.relu, lambda size: torch.tensor(torch.rand(size).numpy()), most=1).size == 1


def test_an_op_on_the_host_stops_the_search_unless_it_is_allowed(search):
    stopped = search(torch.lgamma, torch.ones, most=2)

    assert (stopped.size, stopped.next_size) == (None, 1) and "allow_incomplete" in str(stopped)
    assert search(torch.lgamma, torch.ones, most=2, allow_incomplete=True).size == 2


def test_values_decide_if_they_are_asked_for(search):
    def make_inputs(size):
        return torch.randn(32, 32), torch.tensor(4096.0 * (size > 1))

    assert search(lambda x, y: x + y - y, make_inputs, most=2, enable_golden=True).size == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"step": 0}, "at least 1"),
        ({"least": 33, "most": 40, "step": 32}, "no multiple"),
        ({"html": "x"}, "call check"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(options, words):
    with pytest.raises(UsageError, match=words):
        largest(torch.relu, torch.ones, **options)
