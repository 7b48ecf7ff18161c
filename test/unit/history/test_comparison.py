"""Two compiles of one small model, with one known difference each."""

import pytest

from support.builder import Builder, dram, l1
from support.places import EXAMPLES
from ttnn_validate import Options
from ttnn_validate.reports.comparison import growth_lines
from ttnn_validate.validation.comparing import with_comparisons
from ttnn_validate.validation.inputs.sources import Source
from ttnn_validate.validation.tasks import Task


def model(blocks=None, narrow=False, in_l1=False, serial=0):
    g = Builder()
    x, up, down = (g.argument(dram(256, 256), name) for name in ("x", "up", "down"))
    hidden = g.matmul(x, up, f"up.{serial}")
    for number in range(2):
        hidden = g.op("tanh", hidden, to=l1(256, 256) if in_l1 else dram(256, 256), at=f"tanh.{serial + number}")
    if narrow:
        down = g.op("typecast", down, to=dram(256, 256, dtype="bfp_bf4"), at="narrow")
    return g.returning(g.matmul(hidden, down, f"down.{serial}", blocks=blocks))


@pytest.fixture(scope="module")
def compare(check):
    def compared(old, new, **options):
        sources = [Source(name, text.encode()) for name, text in (("old", old), ("new", new))]
        before, after = ([(Task(source, Options(**options)), check(source, **options))] for source in sources)
        (report,), _ = with_comparisons(before, after)
        return report.comparison

    return compared


def test_numbers_in_names_are_no_difference(compare):
    found = compare(model(), model(serial=40), enable_golden=True)
    assert (found.matched_ops, found.op_counts, found.layouts, found.configs, found.growth) == (4, (), (), (), None)


def test_like_changes_of_layout_are_one_group_and_show_in_the_peaks(compare):
    found = compare(model(), model(in_l1=True), memory=True)
    (layout,) = found.layouts
    assert (layout.op, layout.new, len(layout.places)) == ("ttnn.tanh", "tiled, interleaved in L1", 2)
    peaks = {peak.buffer: peak.new - peak.old for peak in found.peaks}
    assert peaks["dram"] < 0 < peaks["l1"]


def test_a_program_config_is_shown_to_lower_the_fidelity(compare):
    found = compare(model(), model(blocks=(2, 1, 1)), enable_golden=True)
    assert found.growth.first.place.loc == found.growth.largest.place.loc == "down.0"
    words = "\n".join(growth_lines(found.growth))
    assert "math_fidelity=hifi2 -> math_fidelity=lofi" in words and "once a matmul has a program config" in words


def test_a_new_cast_is_blamed_and_not_the_op_that_takes_it(compare):
    found = compare(model(), model(narrow=True), enable_golden=True)
    assert (found.growth.first.place.loc, found.growth.first.old_place) == ("narrow", None)
    assert [(count.op, count.new) for count in found.op_counts] == [("ttnn.typecast", 1)]
    assert compare(model(narrow=True), model(), enable_golden=True).growth is None


def test_against_a_reference_a_changed_attribute_is_the_start(compare):
    wrong = (EXAMPLES / "accuracy/lowering_bug.mlir").read_text()
    right = wrong.replace("i64: 0, 1", "i64: 1, 0")
    found = compare(right, wrong, reference=EXAMPLES / "accuracy/attention_ttir.mlir")
    assert [(each.what, each.old, each.new) for each in found.configs] == [("permutation", "[1, 0]", "[0, 1]")]
    assert found.growth.first.place.loc == "keys"


def test_a_graph_that_did_not_run_is_not_called_equal(compare):
    found = compare("{", model())
    assert (found.old_verdict, found.notes) == ("invalid", ("their ops were not compared: old was not run",))


def test_constants_in_another_order_are_no_difference(compare):
    def constants(*numbers):
        g = Builder()
        device = g.device()
        fixed = {"to": dram(32, 32), "at": "constant", "shape": "#ttnn.shape<32x32>"}
        return g.returning(*(g.op("full", device, **fixed, fill_value=f"{number}.0 : f32") for number in numbers))

    found = compare(constants(1, 2), constants(2, 1))
    assert (found.matched_ops, found.configs) == (2, ())
