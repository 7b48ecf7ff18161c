"""Values from a device. The mock stands in: tensors on the host keep their elements, and those on it read as zeros."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from support.builder import Builder, dram, host
from support.numbers import normal
from ttnn_validate import Options
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.target import choose_target
from ttnn_validate.host.chip.formats import stored
from ttnn_validate.model.types import DType
from ttnn_validate.runtime.debug_env import DebugEnv
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import RunOptions
from ttnn_validate.validation.analyses.accuracy.analysis import AccuracyAnalysis
from ttnn_validate.validation.analyses.base import Subject
from ttnn_validate.validation.evaluation import Evaluation
from ttnn_validate.validation.inputs.graph import Graph


@pytest.fixture(scope="module")
def on_device():
    def evaluate(text, **options):
        graph, chosen = Graph.of_text(text), Options(enable_golden=True, **options)
        mock = choose_target(graph.program, DeviceKind.MOCK, chosen.device_options())
        card = replace(mock, setup=replace(mock.setup, kind=DeviceKind.SILICON))
        submit = partial(runtime.submit, graph.binary, mock)
        analysis = AccuracyAnalysis(Subject(graph=graph, target=card, options=chosen, run_again=submit))
        with DebugEnv.for_device(DeviceKind.MOCK).applied():
            outcome = submit(analysis.prepare_run(RunOptions()))
        evaluation = Evaluation(graph=graph, target=mock, outcome=outcome, failures=outcome.failures)
        return evaluation.extended(analysis.analyse(outcome))

    with Runtime() as runtime:
        yield evaluate


@pytest.mark.parametrize("dtype", ["bf16", "bfp_bf8", "bfp_bf4"])
def test_ttnn_rounds_real_inputs_to_the_same_bits_as_the_emulation(on_device, dtype):
    b, x = Builder(), np.random.default_rng(0).standard_normal((64, 64), np.float32)
    narrow = b.op(
        "typecast", b.argument(host(64, 64, dtype="f32", tiled=True)), to=host(64, 64, dtype=dtype, tiled=True)
    )
    evaluation = on_device(b.returning(narrow), inputs=[x], rel_rms=0.2)
    ((reading,),) = evaluation.outcome.readings.values()
    np.testing.assert_array_equal(reading.array(), stored(x, DType(dtype)))
    assert (evaluation.accuracy.values, evaluation.failures) == ("device", ())


def test_a_result_that_rounding_does_not_explain_is_the_devices_fault(on_device):
    b = Builder()
    text = b.returning(b.op("neg", b.op("exp", b.argument(dram(32, 32)))))
    (blame,) = on_device(text, inputs=[normal(32, 32)]).accuracy.blames
    assert (blame.place.op, blame.cause) == ("ttnn.exp", "device")


def test_nothing_is_read_after_an_op_that_failed(on_device):
    b = Builder()
    evaluation = on_device(b.returning(b.op("neg", b.matmul(b.argument(dram(32, 64)), b.argument(dram(32, 32))))))
    assert evaluation.failures and not evaluation.outcome.readings and not evaluation.accuracy.outputs
