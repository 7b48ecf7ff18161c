"""What tests that were written for pytorch2.0_ttnn in early 2025 rely on."""

import pytest
import torch
import transformers
from torch import nn

from ttnn_validate.testing import (
    MetricStringListHandler,
    MetricStrRenderer,
    ModelTester,
    SignatureWarning,
    calculate_accuracy,
    construct_pcc_assert_message,
)


class WithoutBatchSize(ModelTester):
    def _load_model(self):
        return nn.Linear(32, 8)

    def _load_inputs(self):
        return {"input": torch.randn(3, 32)}

    def set_inputs_train(self, inputs):
        inputs["input"].requires_grad_(True)
        return inputs


class WithItsOwnInit(WithoutBatchSize):
    def __init__(self, mode):
        self.mode = mode
        self.model = self._load_model()
        self.inputs = self._load_inputs()


def test_inputs_may_be_loaded_without_a_batch_size():
    assert WithoutBatchSize("linear", "eval").test_model().shape == (3, 8)
    with pytest.raises(ValueError, match="takes no batch size"):
        WithoutBatchSize("linear", "eval", batch_size=4)


def test_a_tester_with_its_own_set_up_gets_a_new_gradient_each_time():
    tester = WithItsOwnInit("train")

    golden = tester.test_model()["input"]
    emulated = tester.test_model(as_ttnn=True)["input"]

    assert not torch.equal(golden, emulated) and torch.allclose(golden, emulated, atol=1e-3)


def test_accuracy_skips_what_is_not_a_tensor():
    x = torch.randn(30)
    outputs = {"logits": x, "cache": transformers.DynamicCache(), "labels": ["cat", None], "count": 3}

    assert calculate_accuracy(outputs, outputs) == 1.0
    assert calculate_accuracy(outputs, {**outputs, "logits": -x}) == pytest.approx(-1)
    with pytest.raises(ValueError, match="no tensor"):
        calculate_accuracy(["cat"], ["cat"])


def test_the_message_of_an_assertion_is_text():
    assert construct_pcc_assert_message(0.5, torch.ones(2), torch.ones(2)) == "0.5"


def test_arguments_are_rendered_one_by_one_or_together():
    strings = ["Tensor<[5, 4]> self = ?", "int dim = 0", "Tensor<[9]> index = ?"]
    handler = MetricStringListHandler("aten.index_select.default", strings)

    rendered = [MetricStrRenderer(handler.op_name, text).render_input_val()[0] for text in strings]
    (table,), keywords = handler.build_input_args_kwargs(rendered)
    args, kwargs, ok = handler.render_input_args_kwargs()

    assert (table.shape, table.dtype, keywords["dim"]) == ((5, 4), torch.bfloat16, 0)
    assert ok and torch.index_select(*args, **kwargs).shape == (9, 4)


def test_arguments_need_no_op():
    handler = MetricStringListHandler(None, ["List[Optional[Tensor]] indices = [None, <[2, 1]>]"])

    _, keywords, ok = handler.render_input_args_kwargs()

    assert ok and keywords["indices"][0] is None and keywords["indices"][1].shape == (2, 1)


def test_a_renderer_evaluates_nothing():
    with pytest.warns(SignatureWarning, match="not a literal"):
        assert MetricStrRenderer("aten.add.Scalar", "number other = 1 + 1").render_input_val() == (None, False)
