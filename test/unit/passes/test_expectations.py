import pytest

from ttnn_validate.passes.diagnostics import Diagnostic
from ttnn_validate.passes.expectations import unmet_expectations

ERROR = Diagnostic("error", "too big [l1_oom]", 3, details=(("TT-NN", "Out of Memory"), ("help", "use DRAM")))


def complaints(comment, diagnostics=(ERROR,), only_expected=False):
    found = unmet_expectations(f"module {{\n// {comment}\n  op\n}}\n", diagnostics, only_expected)
    return [(complaint.line, complaint.message) for complaint in found]


@pytest.mark.parametrize(
    "comment",
    [
        "expected-error @below {{[l1_oom]}}",
        "expected-error@+1{{Out of Memory}}",
        "expected-error @below {{}}",
        "expected-error-re @below {{too {{b[aeiou]g{1}}} [l1_oom]}}",
    ],
)
def test_met(comment):
    assert complaints(comment) == []


@pytest.mark.parametrize(
    "comment",
    [
        "expected-error {{too big}}",
        "expected-error @above {{too big}}",
        "expected-error @unknown {{too big}}",
        "expected-warning @below {{too big}}",
        "expected-error @below {{too b.g}}",
        "expected-error @below {{use DRAM}}",
    ],
)
def test_another_line_severity_or_text_does_not_match(comment):
    (first, unexpected), (second, missed) = complaints(comment)
    assert (first, unexpected) == (3, "unexpected error: too big [l1_oom]")
    assert second == 2 and missed.endswith("was not produced")


def test_a_note_alone_does_not_excuse_its_error():
    assert complaints("expected-note @below {{use DRAM}}") == [(3, "unexpected error: too big [l1_oom]")]
    assert complaints("expected-note @below {{use DRAM}}", only_expected=True) == []


@pytest.mark.parametrize("where", ["@above", "@unknown"])
def test_a_diagnostic_without_a_line_is_at_the_module(where):
    assert complaints(f"expected-error {where} {{{{no ops}}}}", [Diagnostic("error", "no ops")]) == []


def test_remarks_need_not_be_expected():
    assert complaints("", [Diagnostic("remark", "a limit of this run")]) == []


@pytest.mark.parametrize(
    ("comment", "cause"),
    [("expected-error @bellow {{x}}", "malformed"), ("expected-error-re @below {{a {{(}} b}}", "invalid regular")],
)
def test_a_mistyped_expectation_is_an_error(comment, cause):
    [(line, message)] = complaints(comment, [])
    assert line == 2 and cause in message
