"""TT-NN's messages, as `support/recorder.py` recorded them from the oldest and the newest supported wheel."""

import json

import pytest

from support.recorder import RECORDED, record_exceptions, record_messages
from ttnn_validate.device import messages
from ttnn_validate.device.messages import (
    BroadcastLimit,
    Clash,
    Complaint,
    NoSlicing,
    OverBudget,
    Overflow,
    Shortage,
    UnevenBlocks,
)
from ttnn_validate.device.wheel import OLDEST_TTNN
from ttnn_validate.model.types import Buffer

OLDEST = "0.77.0"
NEWEST = "0.81.1"

PARSERS = (
    messages.out_of_memory,
    messages.clash,
    messages.overflow,
    messages.over_budget,
    messages.no_slicing,
    messages.broadcast_limit,
    messages.uneven_blocks,
)

L1_FULL = {Complaint.ANY_MEMORY_FULL, Complaint.L1_FULL}
DRAM_FULL = {Complaint.ANY_MEMORY_FULL, Complaint.DRAM_FULL}

# Every complaint that a message fits, on either wheel.
COMPLAINTS = {
    "clash": {Complaint.SCRATCH_CLASHES},
    "l1_oom": L1_FULL,
    "view_in_l1": L1_FULL,
    "larger_than_l1": L1_FULL,
    "fragmentation": L1_FULL,
    "conv_oom": L1_FULL,
    "conv_overflow": {Complaint.SCRATCH_TOO_LARGE},
    "l1_small": {Complaint.ANY_MEMORY_FULL, Complaint.L1_SMALL_FULL},
    "padding": DRAM_FULL,
    "huge": DRAM_FULL,
    "long_rows": {Complaint.SCRATCH_TOO_LARGE},
    "dtype": {Complaint.DATA_TYPE},
    "layout": {Complaint.LAYOUT},
    "shards": {Complaint.SHARDS},
    "returned_shards": {Complaint.SHARDS},
    "grid": {Complaint.GRID},
    "blocks": {Complaint.PROGRAM_CONFIG},
    "rank": {Complaint.RANK, Complaint.BROADCAST},
    "broadcast": {Complaint.BROADCAST},
    "empty": {Complaint.BROADCAST},
    "no_mesh": {Complaint.NO_FABRIC},
    "not_on_host": {Complaint.NOT_ON_HOST, Complaint.NOT_ON_DEVICE},
    "other": set(),
    "unsliceable": {Complaint.SCRATCH_TOO_LARGE},
    "long_pad": {Complaint.SCRATCH_TOO_LARGE},
    "long_slice": {Complaint.SCRATCH_TOO_LARGE},
    "crowded_layer_norm": {Complaint.SCRATCH_CLASHES},
    "crowded_tilize": {Complaint.NO_BLOCK_SIZE},
    "freed_operand": {Complaint.NOT_ALLOCATED},
    "host_operand": {Complaint.NOT_ON_DEVICE},
    "no_such_axis": {Complaint.RANK},
    "host_memory": {Complaint.HOST_MEMORY_FULL},
}


def l1(needed, capacity, allocated, free, largest_free):
    return Shortage(Buffer.L1, 64, needed, capacity, allocated, free, largest_free)


ON_BOTH = {
    "l1_small": Shortage(Buffer.L1_SMALL, 64, 2608, 65536, 65440, 96, 96),
    "padding": Shortage(Buffer.DRAM, 12, 1431656448, 1072693184, 89479168, 983214016, 983214016),
    "huge": Shortage(Buffer.DRAM, 12, 1398102016, 1072693184, 700416, 1071992768, 1071992768),
    "blocks": UnevenBlocks(inner_tiles=6),
    "rank": BroadcastLimit(rank=6),
}

# The one record that a message gives. Those that are not listed give none.
RECORDS = {
    OLDEST: {
        **ON_BOTH,
        "clash": Clash(lowest_tensor=409600, scratch_end=761024),
        "l1_oom": l1(716800, 1327936, 716800, 611136, 611136),
        "view_in_l1": l1(716800, 1327936, 716800, 611136, 611136),
        "larger_than_l1": l1(2048000, 1327936, 0, 1327936, 1327936),
        "fragmentation": l1(798720, 1327936, 65536, 1262400, 750400),
        "conv_oom": l1(821760, 1327936, 655360, 672576, 672576),
        "conv_overflow": Overflow(scratch_end=1654048, l1_end=1499136),
        "long_rows": OverBudget(needed=2097152, budget=1393472, for_one_row=True),
        "unsliceable": NoSlicing(available=1327936),
        "long_pad": Overflow(scratch_end=37856704, l1_end=1499136),
        "long_slice": OverBudget(needed=4194304, budget=1393472),
        "crowded_layer_norm": Clash(lowest_tensor=122880, scratch_end=527552),
    },
    NEWEST: {
        **ON_BOTH,
        "clash": Clash(lowest_tensor=409600, scratch_end=761184),
        "l1_oom": l1(716800, 1327776, 716800, 610976, 610976),
        "view_in_l1": l1(716800, 1327776, 716800, 610976, 610976),
        "larger_than_l1": l1(2048000, 1327776, 0, 1327776, 1327776),
        "fragmentation": l1(798720, 1327776, 65536, 1262240, 750240),
        "conv_oom": l1(821760, 1327776, 655360, 672416, 672416),
        "conv_overflow": Overflow(scratch_end=1654208, l1_end=1499136),
        "long_rows": OverBudget(needed=2097152, budget=1393312, for_one_row=True),
        "unsliceable": NoSlicing(available=1327776),
        "long_pad": OverBudget(needed=2097280, budget=643744),
        "long_slice": OverBudget(needed=4194304, budget=1327776),
        "crowded_layer_norm": OverBudget(needed=118784, budget=16203),
    },
}

each_wheel = pytest.mark.parametrize("version", [OLDEST, NEWEST])


def recording(version):
    return json.loads((RECORDED / f"ttnn-{version}.json").read_text())


def messages_in(recorded):
    raised = {name: messages.exception_text(RuntimeError(text)) for name, text in recorded["exceptions"].items()}
    return {**recorded["messages"], **raised}


def complaints_in(message):
    return {complaint for complaint in Complaint if complaint.is_in(message)}


def records_in(message):
    return [parse(message) for parse in PARSERS if parse(message) is not None]


def test_the_oldest_recording_is_of_the_oldest_supported_wheel():
    assert OLDEST.startswith("{}.{}.".format(*OLDEST_TTNN))


@each_wheel
def test_a_message_fits_its_own_complaints_and_no_other(version):
    said = messages_in(recording(version))
    assert {name: complaints_in(message) for name, message in said.items()} == COMPLAINTS


@each_wheel
def test_a_message_gives_its_own_figures_and_no_other_record(version):
    said = messages_in(recording(version))
    read = {name: records_in(message) for name, message in said.items() if records_in(message)}
    assert read == {name: [record] for name, record in RECORDS[version].items()}


@each_wheel
def test_an_exception_loses_its_source_position_and_its_backtrace(version):
    raised = recording(version)["exceptions"]["freed_operand"]
    assert "TT_FATAL @" in raised and "backtrace:" in raised
    assert messages.exception_text(RuntimeError(raised)) == "Input Tensor B is not allocated"


def test_a_message_that_lacks_one_figure_gives_no_record():
    message = recording(NEWEST)["messages"]["l1_oom"].replace("largest free block", "widest gap")
    assert Complaint.L1_FULL.is_in(message)
    assert messages.out_of_memory(message) is None


def test_what_the_installed_wheel_says_is_still_understood(check):
    said = messages_in({"messages": record_messages(check), "exceptions": record_exceptions()})
    assert {name: complaints_in(message) for name, message in said.items()} == COMPLAINTS
    assert {name for name, message in said.items() if records_in(message)} == set(RECORDS[NEWEST])
