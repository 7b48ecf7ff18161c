import pytest

from support.builder import Builder, dram, height_sharded
from support.faults import convolution, fault, one_op, passing
from ttnn_validate.device.boards import BOARDS, cluster_descriptor


def described(text, arch, grid, chips=1, channels=12):
    chip = f"{{arch = <{arch}>, grid = {grid}, num_dram_channels = {channels}}}"
    system = f"#ttcore.system_desc<[{{role = host}}], [{chip}], {list(range(chips))}, [1 : i32], [ 0x0x0x0]>"
    return text.replace("module {", f"module attributes {{ttcore.system_desc = {system}}} {{")


@pytest.mark.parametrize("board", BOARDS)
def test_every_board_opens_and_checks_buffers(check, board):
    report = check(fault("huge"), board=board.upper())
    assert (report.board, report.verdict) == (board, "pass" if BOARDS[board].dram_bytes > 16 << 30 else "fail")


@pytest.mark.parametrize(
    ("system", "board"),
    [
        (("wormhole_b0", "7x8", 2), "n300"),
        (("wormhole_b0", "8x8", 8), "t3k"),
        (("blackhole", "10x13", 1, 8), "p150"),
        (("blackhole", "10x11", 1, 7), "p100"),
    ],
)
def test_the_module_picks_the_board_and_its_grid(check, system, board):
    report = check(described(passing(), *system))
    assert (report.verdict, report.board, report.notes) == ("pass", board, ())


def test_the_grid_is_really_the_module_s_and_another_board_is_noted(check):
    wide = one_op("to_memory_config", [dram(416, 32)], height_sharded((416, 32), (12, 0), 1))
    text = described(wide, "blackhole", "10x13", 1, 8)
    assert check(text).verdict == "pass"
    elsewhere = check(text, board="n150")
    assert elsewhere.findings[0].kind == "grid_too_large"
    assert elsewhere.notes == ("the module was compiled for a grid of 10x13 cores, and n150 has 8x8",)


def test_a_mesh_needs_a_board_with_enough_chips(check):
    g = Builder()
    g.device()
    text = g.returning().replace("mesh_shape 1x1", "mesh_shape 1x2")
    assert check(text).board == "n300"
    assert "needs a mesh of 2 chips" in check(text, board="n150").error.message


def test_the_user_s_own_descriptor(check, tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(cluster_descriptor(BOARDS["p150"], (10, 11)))
    assert check(fault("huge"), cluster_desc=path).verdict == "pass"
    path.write_text("arch: [")
    assert "cannot open the mock device" in check(passing(), cluster_desc=path).error.message


def test_region_sizes_reach_the_device(check):
    transposed = convolution((64, 64), (16, 16), kernel=2, transposed=True)
    assert check(transposed).verdict == "pass"
    assert check(transposed, l1_small_size=0).findings[0].kind == "l1_small_oom"
    nearly_all = one_op("neg", [dram(5 << 10, 1 << 10, 1 << 9)])
    assert check(nearly_all).verdict == "pass"
    assert check(nearly_all, trace_region_size=3 << 30).findings[0].kind == "dram_oom"


def test_a_whole_galaxy_opens_as_a_ring(check):
    g = Builder()
    g.device()
    report = check(g.returning().replace("mesh_shape 1x1", "mesh_shape 4x8"), fabric_config="fabric_1d_ring")
    assert (report.verdict, report.board) == ("pass", "galaxy")
