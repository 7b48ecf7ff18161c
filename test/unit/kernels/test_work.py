from support.builder import Builder, dram
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.kernels.work import work_of


def work_of_last_op(builder, result):
    return work_of(parse_program(builder.returning(result)).functions[0].ops[-2])


def test_a_product_counts_its_elements_and_its_multiplications():
    b = Builder()
    product = b.matmul(b.argument(dram(32, 96)), b.argument(dram(96, 64)))
    assert work_of_last_op(b, product) == 32 * 96 + 96 * 64 + 32 * 64 + 32 * 96 * 64 // 48


def test_padding_and_short_rows_count():
    tiled, rows = Builder(), Builder()
    assert work_of_last_op(tiled, tiled.op("neg", tiled.argument(dram(10, 1, 1)))) == 2 * 10 * 32 * 32
    assert work_of_last_op(rows, rows.op("neg", rows.argument(dram(10, 1, tiled=False)))) == 2 * 10 * 128


def test_an_op_that_takes_only_the_device_counts_its_result():
    b = Builder()
    assert work_of_last_op(b, b.op("ones", b.device(), to=dram(64, 32))) == 64 * 32


def test_a_scatter_along_a_short_axis_counts_each_row():
    b = Builder()
    table, indices = b.argument(dram(1, 32, 32)), b.argument(dram(1, 32, 32, dtype="si32"))
    assert work_of_last_op(b, b.op("scatter", table, indices, table, dim=0)) == 4 * 1024 + 2 * 1024 * 128
