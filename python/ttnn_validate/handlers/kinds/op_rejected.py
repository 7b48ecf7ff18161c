"""Any other refusal by TT-NN."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ...model.failure import Kind
from ...model.wording import maker
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import CONVOLUTIONS, MATMULS, POOLS, matmul_proposals
from ..remedies.l1 import L1Handler
from ..remedies.placement import through_dram
from .crash import given, kernel_overhang
from .layout_unsupported import UnsupportedLayout


class Rejected(Handler):
    kind = Kind.OP_REJECTED
    pattern = ""

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("TT-NN refuses it", given(case))

    def propose(self, case: Case) -> Iterator[Proposal]:
        if case.op.name in MATMULS:
            yield from matmul_proposals(case)
        sharded = any(type.shard for type in (*case.operands.values(), *case.results.values()))
        if sharded and case.op.name not in CONVOLUTIONS:
            yield Proposal("through", "run it on interleaved DRAM, and convert back", partial(through_dram, op=case.op))
        if not all(type.tiled or type.on_host for type in case.operands.values()):
            # Many ops take rows for tiles, and then complain of the sizes.
            yield from islice(UnsupportedLayout().propose(case), 1)


class StarvedOfL1(L1Handler):
    """Some ops size their blocks by the L1 that is free, and then complain of the block."""

    kind = Kind.OP_REJECTED
    pattern = r"single_block_size"

    def deficit(self, case: Case) -> int:
        return 1

    def explain(self, case: Case) -> Diagnosis:
        explanation = "it sizes its blocks by the L1 that is free, and too little is"
        return Diagnosis("TT-NN refuses it", explanation, self.notes(case), self.culprit(case), self.root_cause(case))


class NoMesh(Handler):
    """A collective runs on a device that was opened without the links between its chips."""

    kind = Kind.OP_REJECTED
    pattern = r"un-?initialized fabric|(?i:fabric (config )?(is not|must be) (initialized|enabled|set))"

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
    """The opposite of `host_operand`, in a message that has many of the same words."""

    kind = Kind.OP_REJECTED
    pattern = r"(?i)only supports host tensors|(must|should) be (placed )?on (the )?host|expected (a )?host tensor"

    def explain(self, case: Case) -> Diagnosis:
        on_device = [
            f"operand {position} ({type}), from {maker(case.schedule.producer(case.step.operands[position]))},"
            for position, type in case.operands.items()
            if not type.on_host
        ]
        title = "it takes a tensor on the host, and is given one on the device"
        if len(on_device) == 1:
            return Diagnosis(title, f"{on_device[0]} is on the device")
        return Diagnosis(title, given(case))


class WindowTooLarge(Handler):
    """The output's size goes below zero and wraps round, so TT-NN speaks of terabytes of memory."""

    kind = Kind.OP_REJECTED
    ops = CONVOLUTIONS | POOLS

    def recognises(self, case: Case) -> bool:
        return kernel_overhang(case) is not None

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("its kernel is larger than its input", kernel_overhang(case) or "")
