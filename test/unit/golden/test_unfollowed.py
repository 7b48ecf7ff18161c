"""What the host cannot follow is left out of the comparison, and says so once."""

import numpy as np
import pytest

from support.numbers import comparison, module, set_up
from ttnn_validate.model.errors import InputError
from ttnn_validate.model.failure import Kind

SIGNATURE = "(tensor<2xf32>) -> tensor<2xf32>"
STEP = module({"x": "2xf32"}, "y = ttnn.neg(x) : 2xf32", name="step")


def calling(op, visibility="private"):
    body = f"%y = {op} : {SIGNATURE}\nreturn %y : tensor<2xf32>"
    main = f"func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{\n{body}\n}}"
    return f"{main}\n{STEP.replace('func.func', f'func.func {visibility}')}"


BY_ATTRIBUTE = '"ttnn.loop"(%x) <{body = @step}>'
IN_A_REGION = f""""ttnn.while"(%x) ({{
^bb0(%state: tensor<2xf32>):
  "ttnn.yield"(%state) : (tensor<2xf32>) -> ()
}}, {{
^bb0(%state: tensor<2xf32>):
  %next = func.call @step(%state) : {SIGNATURE}
  "ttnn.yield"(%next) : (tensor<2xf32>) -> ()
}})"""


@pytest.mark.parametrize("op", [BY_ATTRIBUTE, IN_A_REGION], ids=["attribute", "region"])
def test_a_function_that_only_an_unchecked_op_calls_gets_no_made_up_state(op):
    setup = set_up(calling(op))
    assert [inputs.graph.entry.function.name for inputs in setup.functions] == ["main"]
    assert [entry.function.name for entry in setup.schedule.entries] == ["main", "step"]
    assert "the values of @step were not compared" in setup.notes[0]
    assert [failure.kind for failure in comparison(calling(op)).failures] == [Kind.UNCHECKED]


@pytest.mark.parametrize("text", [calling(BY_ATTRIBUTE, "public"), calling('"ttnn.neg"(%x)')])
def test_any_other_function_is_compared(text):
    assert len(set_up(text).functions) == 2


def test_what_an_op_without_semantics_writes_is_not_compared_as_it_was_before():
    ops = ["out = ttnn.empty() : 2xf32", "ttnn.generic(x, out)", "y = ttnn.neg(out) : 2xf32"]
    failures = comparison(module({"x": "2xf32"}, *ops), golden=[np.float32([4, 5])]).failures
    assert [failure.kind for failure in failures] == [Kind.UNCHECKED]


def test_a_stablehlo_reference_gets_one_message():
    reference = module({"x": "2xf32"}, "a = stablehlo.abs(x) : 2xf32", "y = stablehlo.negate(a) : 2xf32")
    reference = reference.replace("<{}>", "")
    with pytest.raises(InputError, match=r"the reference: this is StableHLO.*--stablehlo-to-ttir-pipeline$"):
        set_up(STEP, reference)
