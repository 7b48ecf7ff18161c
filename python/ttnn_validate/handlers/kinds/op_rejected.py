"""Any other refusal by TT-NN."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.prose import Prose
from ..base import Diagnosis, Handler, Proposal
from ..case import Case, all_tensors
from ..remedies.configs import matmul_proposals, takes_convolution_config, takes_program_config
from ..remedies.l1 import L1Handler
from ..remedies.phrases import given, operand_maker
from ..remedies.placement import through_dram
from ..remedies.windows import WINDOW_OPS, kernel_overhang
from ..rewrites.proposals import rewrite_proposals
from .layout_unsupported import all_paged

_REFUSED = "TT-NN refuses it"


class Rejected(Handler):
    """Takes whatever no other handler recognises, and proposes the remedies that help most often."""

    kind = Kind.OP_REJECTED
    pattern = ""

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis(_REFUSED, given(case))

    def propose(self, case: Case) -> Iterator[Proposal]:
        if takes_program_config(case.op):
            yield from matmul_proposals(case)
        sharded = any(type.shard for type in all_tensors(case))
        if sharded and not takes_convolution_config(case.op):
            yield Proposal("through", "run it on interleaved DRAM, and convert back", partial(through_dram, op=case.op))
        if any(not type.tiled and not type.on_host for type in case.operands.values()):
            # Many ops take rows for tiles, and then complain of the sizes.
            yield all_paged(case, tiled=True)
        yield from rewrite_proposals(case)


class StarvedOfL1(L1Handler):
    """For an op that sizes its blocks by the L1 that is free, and then complains of the block."""

    kind = Kind.OP_REJECTED
    pattern = Complaint.NO_BLOCK_SIZE.pattern

    def explain(self, case: Case) -> Diagnosis:
        return self.diagnosis(case, _REFUSED, "it sizes its blocks by the L1 that is free, and too little is")


class NoMesh(Handler):
    """For a collective on a device that was opened without the links between its chips."""

    kind = Kind.OP_REJECTED
    pattern = Complaint.NO_FABRIC.pattern

    def explain(self, case: Case) -> Diagnosis:
        setup = case.target.setup
        if math.prod(setup.mesh) > 1:
            explanation = f"the mesh was opened with the fabric config '{setup.fabric}'"
            return Diagnosis("it needs the fabric between the chips", explanation, ("--fabric-config chooses another",))
        explanation = "it exchanges data between chips, and the module asks for no more than one"
        advice = (
            "the mesh comes from meshShape in the module's ttcore.device, or from mesh_shape on a ttnn.get_device; "
            "keep one of them when you cut an op out of a larger module"
        )
        return Diagnosis("it needs a mesh of several chips", explanation, (advice,))


class WantsHostTensor(Handler):
    """For the opposite of `host_operand`, whose message has many of the same words."""

    kind = Kind.OP_REJECTED
    pattern = Complaint.NOT_ON_HOST.pattern

    def explain(self, case: Case) -> Diagnosis:
        title = "it takes a tensor on the host, and is given one on the device"
        on_device = [position for position, type in case.operands.items() if not type.on_host]
        if len(on_device) != 1:
            return Diagnosis(title, given(case))
        (position,) = on_device
        operand = f"operand {position} ({case.operands[position]})"
        return Diagnosis(title, Prose(f"{operand}, from ", operand_maker(case, position), ", is on the device"))


class WindowTooLarge(Handler):
    """For a kernel that is larger than its input. The output's size wraps round, so TT-NN speaks of terabytes."""

    kind = Kind.OP_REJECTED
    ops = WINDOW_OPS

    def recognises(self, case: Case) -> bool:
        return kernel_overhang(case.op) is not None

    def explain(self, case: Case) -> Diagnosis:
        overhang = kernel_overhang(case.op)
        assert overhang
        return Diagnosis("its kernel is larger than its input", overhang)
