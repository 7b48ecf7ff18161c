"""The table of traits agrees with the bindings and the host semantics."""

import inspect
from collections import Counter

from ttnn_validate.device.bindings.coverage import NOT_RUNNABLE
from ttnn_validate.device.bindings.registry import BINDINGS
from ttnn_validate.dialect.traits import ops_where, renamed_ops, rows, traits_of
from ttnn_validate.host.ops.registry import SEMANTICS
from ttnn_validate.model.schedule import DEALLOCATE
from ttnn_validate.model.scheduler import STRUCTURAL_OPS


def test_every_name_in_the_table_is_an_op_that_we_know():
    known = {*BINDINGS, *SEMANTICS, *NOT_RUNNABLE, *STRUCTURAL_OPS, DEALLOCATE}
    assert [name for name, _ in rows() if name not in known] == []


def test_no_op_stands_in_two_rows():
    counts = Counter(name for name, _ in rows())
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_ops_with_counts_are_those_with_bindings():
    assert ops_where(lambda traits: traits.operands) == {name for name in BINDINGS if name.startswith("ttnn.")}


def test_an_older_spelling_stands_for_an_op_of_today():
    for older, today in renamed_ops().items():
        assert traits_of(older).retired and not traits_of(today).retired
        assert traits_of(older).operands == traits_of(today).operands


def test_host_functions_have_the_defaults_of_the_table():
    """They must spell them out, since a generated script carries their source and not the table."""
    compared = []
    for name in ops_where(lambda traits: traits.attribute_defaults).intersection(SEMANTICS):
        parameters = inspect.signature(SEMANTICS[name].function).parameters
        for attribute, default in traits_of(name).attribute_defaults.items():
            if attribute not in SEMANTICS[name].ignores:
                assert parameters[attribute].default == default, (name, attribute)
                compared.append(attribute)
    assert "numericStable" in compared
