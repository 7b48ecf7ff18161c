import csv
import math
import re
import warnings
from pathlib import Path

import pytest
import torch

from ttnn_validate.testing import SignatureWarning, check_aten_call
from ttnn_validate.testing import render_metric_string_list_to_input_args_kwargs as render

CORPUS = Path(__file__).parents[3] / "shared" / "corpus" / "aten_signatures.csv"


def test_self_and_what_is_before_it_are_positional():
    strings = ["Tensor<[3, 1]> condition = ?", "Tensor<[]> self = ?", "Tensor<[1, 32]> other = ?"]

    (condition, chosen), keywords, ok = render("aten.where.self", strings)

    assert ok and (condition.dtype, chosen.shape, keywords["other"].dtype) == (torch.bool, (), torch.bfloat16)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Tensor x = 0.5", 0.5),
        ("number x = -inf", -math.inf),
        ("float x = 1e-05", 1e-5),
        ("int x = 9223372036854775807", 2**63 - 1),
        ("Optional[Tensor] x = ?", None),
        ("Optional[List[int]] x = [-1, 2]", [-1, 2]),
        ("List[int] x = []", []),
        ("List[bool] x = [True, False]", [True, False]),
        ("Optional[int] x = torch.bfloat16", torch.bfloat16),
        ("Optional[Device] x = cpu", "cpu"),
        ("str x = a = b", "a = b"),
    ],
)
def test_literals(text, value):
    assert render("aten.any", [text]) == ([], {"x": value}, True)


def test_indices_are_in_range_and_variances_positive():
    _, embedding, _ = render("aten.embedding.default", ["Tensor<[5, 8]> weight = ?", "Tensor<[400]> indices = ?"])
    strings = ["Tensor<[9, 3, 7]> self = ?", "List[Optional[Tensor]] indices = [None, <[400]>, <[400]>]"]
    nothing, rows, columns = render("aten.index.Tensor", strings)[1]["indices"]
    _, norm, _ = render("aten._native_batch_norm_legit_no_training.default", ["Tensor<[400]> running_var = ?"])

    assert embedding["indices"].unique().tolist() == list(range(5))
    assert (nothing, rows.max(), columns.max()) == (None, 2, 6)
    assert norm["running_var"].min() > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Tensor<[1, s0 + 1]> self = ?", "s0 is symbolic"),
        ("List[int] size = [1, <s3>]", "s3 is symbolic"),
        ("number<s0 >= 100> value = ?", "s0 is symbolic"),
        ("Tensor self = ?", "shape was not recorded"),
        ("List[Optional[Tensor]] indices = [None, _folded_7]", "not a literal"),
        ("int dim = __import__('sys').exit(9)", "not a literal"),
        ("int dtype = torch.load", "not a literal"),
        ("Tensor<[2**8]> self = ?", "not a shape"),
        ("Tensor<[99999, 99999, 99999]> self = ?", "may have 32 dimensions"),
        ("Tensor<[4]> index = ?", "what range"),
        ("List[int] size = [1, (]", "not a literal"),
        ("nonsense", "not of the form"),
    ],
)
def test_refusals_say_why(text, cause):
    with pytest.warns(SignatureWarning, match=cause):
        assert render("aten.abs.default", [text]) == (None, None, False)
    assert cause in check_aten_call("aten.abs.default", [text]).error.message


def test_one_call_is_validated_alone():
    strings = ["Tensor<[8]> self = ?", "Tensor<[5, 64]> mat1 = ?", "Tensor<[64, 8]> mat2 = ?"]

    report = check_aten_call("aten.addmm.default", strings)

    assert (report.file, report.verdict) == ("aten.addmm.default", "pass")
    assert (report.accuracy.outputs[0].place.op, report.accuracy.outputs[0].place.loc) == ("ttnn.linear", "aten.addmm")
    assert check_aten_call("aten.no_such_op.default", []).verdict == "invalid"


@pytest.mark.skipif(not CORPUS.exists(), reason=f"{CORPUS} is absent")
def test_torch_accepts_recorded_signatures(figure):
    # Told apart without the parser: a symbol, a tensor with no shape, or the name of a value of the graph.
    not_literal = re.compile(r"\bs\d|(^|; )Tensor \w+ = \?|_folded|Proxy\(")
    rows = [row for row in csv.DictReader(CORPUS.read_text().splitlines()) if not not_literal.search(row["inputs"])]
    refused = []
    for row in rows:
        args, kwargs, _ = render(row["op"], row["inputs"].split("; "))
        _, name, overload = row["op"].split(".")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                getattr(getattr(torch.ops.aten, name), overload)(*args, **kwargs)
        except (RuntimeError, TypeError, IndexError) as error:
            refused.append(f"{row['op']}: {str(error)[:80]}")

    figure(f"signatures: torch accepts the arguments of {len(rows) - len(refused)} of {len(rows)}")
    assert len(rows) > 700 and len(refused) <= 0.05 * len(rows), refused
