"""A handler of your own. From this folder: ttnn-validate GRAPH --handler own_handler:TunedMatmul"""

from collections.abc import Iterator

from ttnn_validate.handlers import Case, Diagnosis, Handler, Kind, Proposal


class TunedMatmul(Handler):
    kind = Kind.PROGRAM_CONFIG
    ops = frozenset({"ttnn.matmul"})

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("the tuner's config is stale", f"tune it again for {case.operands[0]}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        yield Proposal(
            "untuned",
            "run it untuned for now",
            lambda rewriter: rewriter.set_attributes(case.op, {"matmul_program_config": None}),
        )
