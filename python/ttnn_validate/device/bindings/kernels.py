"""`ttnn.generic`, which brings its own kernels, circular buffers and semaphores."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType

from ...model.attributes import Struct
from ..calls import Call, Expression, Member, Name, Operand, call
from ..tensors import Unbound
from . import configs
from .view import ANYWHERE, Binding, OpView

# A mock compiles nothing, so one source is as good as another.
_EMPTY_KERNEL = "void kernel_main() {}"
_LITERAL_ARGUMENTS = frozenset({"kernel_arg_cb_buffer_index", "kernel_arg_semaphore_at"})


def generic(op: OpView) -> Call:
    program = op["program"]
    if program.name == "mesh_program_descriptor":
        raise Unbound("its kernels need connections to the fabric, which only tt-mlir's runtime can set up")
    tensors = op.operand_groups()[0] if op.get("operandSegmentSizes") else op.operands
    if any(op.type_of(operand).on_host for operand in tensors):
        raise Unbound("one of its tensors is on the host")
    fields = configs.keywords(
        program,
        kernels=lambda kernels: [_kernel(op, kernel) for kernel in kernels],
        cbs=lambda buffers: [_circular_buffer(buffer) for buffer in buffers],
        semaphores=lambda semaphores: [_semaphore(index, each) for index, each in enumerate(semaphores)],
    )
    return call("generic_op", tensors, call("ProgramDescriptor", **fields))


def _circular_buffer(buffer: Struct) -> Call:
    size = buffer.fields["total_size"]
    cores = configs.core_range_set(buffer.fields["core_ranges"])
    # The runtime takes only the first format.
    format = configs.keywords(buffer.fields["formats"][0], {"dtype": "data_format"}, dtype=configs.data_type)
    if backing := buffer.fields.get("buffer"):
        tensor = Operand(backing.args[0])
        offset = 0
        return call("cb_descriptor_from_sharded_tensor", format["buffer_index"], tensor, offset, size, cores)
    return call("CBDescriptor", size, cores, [call("CBFormatDescriptor", **format)])


def _semaphore(index: int, semaphore: Struct) -> Call:
    fields = configs.keywords(
        semaphore, core_type=lambda text: Name(f"CoreType.{text.upper()}"), core_ranges=configs.core_range_set
    )
    # Its position serves as its id, unless it names one.
    fields = {"id": index} | fields
    return call("SemaphoreDescriptor", **fields)


def _kernel(op: OpView, kernel: Struct) -> Call:
    fields = dict(kernel.fields)
    fields.pop("symbol_ref", None)
    source = fields.pop("source", None)
    if source is None and not op.mock:
        raise Unbound("its kernels are functions of the module, which only tt-mlir can turn into C++")
    by_core = [item.fields for item in fields.pop("rt_args", ())]
    return call(
        "KernelDescriptor",
        kernel_source=source or _EMPTY_KERNEL,
        source_type=Name("KernelDescriptor.SourceType.SOURCE_CODE"),
        core_ranges=configs.core_range_set(fields.pop("core_ranges")),
        compile_time_args=_arguments(op, fields.pop("ct_args", ())),
        common_runtime_args=_arguments(op, fields.pop("common_rt_args", ())),
        runtime_args=[(configs.core_coord(item["core_coord"]), _arguments(op, item["args"])) for item in by_core],
        config=_config(op, Struct(kernel.name.removeprefix("source_"), (), fields)),
    )


def _config(op: OpView, kernel: Struct) -> Call:
    if kernel.name == "compute_kernel":
        fields = configs.keywords(kernel, math_fidelity=configs.math_fidelity)
        unpack_modes = fields.pop("unpack_to_dest_modes", ())
        if "fp32" in unpack_modes and not op.mock:
            raise Unbound("TT-NN's Python API cannot be given its kernels' modes of unpacking")
        return call("ComputeConfigDescriptor", **fields)
    if kernel.name == "data_movement_kernel":
        fields = configs.keywords(
            kernel,
            {"noc_index": "noc"},
            processor=lambda text: Name(f"DataMovementProcessor.RISCV_{text.removeprefix('riscv')}"),
            noc_index=lambda text: Name(f"NOC.RISCV_{text.removeprefix('noc')}_default"),
            noc_mode=lambda text: Name(f"NOC_MODE.DM_{text.upper()}"),
        )
        return call("DataMovementConfigDescriptor", **fields)
    descriptors = {"read_kernel": "ReaderConfigDescriptor", "write_kernel": "WriterConfigDescriptor"}
    return call(descriptors[kernel.name], **kernel.fields)


def _arguments(op: OpView, arguments: Sequence[Struct]) -> Expression:
    """An expression for a list of numbers. A tensor's accessor adds as many as it needs."""
    lists: list[Expression] = [[]]
    for argument in arguments:
        if argument.name == "kernel_arg_tensor_accessor_args":
            accessor = call("TensorAccessorArgs", Operand(argument.args[0]))
            lists.append(Member(accessor, "get_compile_time_args", args=()))
            lists.append([])
        else:
            lists[-1].append(_argument(op, argument))
    joined, *others = lists
    for other in others:
        if other:
            joined = Member(joined, "__add__", args=(other,))
    return joined


def _argument(op: OpView, argument: Struct) -> Expression:
    if argument.name == "kernel_named_arg":
        return argument.fields["value"]
    (index,) = argument.args
    if argument.name in _LITERAL_ARGUMENTS:
        return index
    operand = op.operands[index]
    by_kind = {
        "kernel_arg_address_of_tensor": Member(operand, "buffer_address", args=()),
        "kernel_arg_global_semaphore": call("get_global_semaphore_address", operand),
        "kernel_arg_scalar": op.scalar(operand, plausible=0),
    }
    return by_kind[argument.name]


BINDINGS = MappingProxyType(
    {
        "generic": Binding(
            generic,
            host_operands=ANYWHERE,
            caveat="its kernels are not compiled; a program for a whole mesh is unchecked",
        )
    }
)
