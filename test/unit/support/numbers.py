"""Small graphs without layouts, evaluated on the host alone."""

import numpy as np

from ttnn_validate.golden.comparison import compare_with_goldens
from ttnn_validate.golden.reference import Reference
from ttnn_validate.golden.setup import GoldenRequest, prepare
from ttnn_validate.host.chip.formats import round_even
from ttnn_validate.host.dataflow import Dataflow
from ttnn_validate.host.interpreter import run
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.model.accuracy import Tolerance
from ttnn_validate.model.scheduler import make_schedule


def normal(*shape, seed=0):
    """Values that bfloat16 holds exactly."""
    return round_even(np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32))


def config(fidelity="hifi4", fp32=False, l1=False, approx=False):
    fields = f"math_fidelity = {fidelity}, math_approx_mode = {approx}, fp32_dest_acc_en = {fp32}, packer_l1_acc = {l1}"
    return f"#ttnn.device_compute_kernel_config<{fields.lower()}>"


def module(arguments, *ops, returns=None, name="main"):
    """`arguments` maps names to types such as `4x8xf32`. An op is `results = name(operands) {attributes} : types`.

    Its location is its first result's name, or what follows an `@`. Op number N stands on line N + 1.
    """
    types, lines = dict(arguments), []
    for op in ops:
        op, _, location = op.partition(" @")
        head, _, made = op.rpartition(" : ") if " = " in op.partition("(")[0] else (op, "", "")
        names, _, call = head.partition(" = ") if made else ("", "", head)
        function, _, rest = call.partition("(")
        operands, _, attributes = rest.partition(")")
        operands, names = operands.replace(",", " ").split(), names.replace(",", " ").split()
        types.update(zip(names, made.split(", ") if made else [], strict=True))
        assigned = f"{_values(names)} = " if names else ""
        signature = f"({_types(operands, types)}) -> ({_types(names, types)})"
        where = location or next(iter(names), function)
        lines.append(
            f'{assigned}"{function}"({_values(operands)}) <{attributes.strip() or "{}"}> : {signature} loc("{where}")'
        )
    returned = returns or names
    parameters = ", ".join(f'%{key}: tensor<{type}> loc("{key}")' for key, type in arguments.items())
    header = f"func.func @{name}({parameters}) -> ({_types(returned, types)}) {{"
    return "\n".join([header, *lines, f"return {_values(returned)} : {_types(returned, types)}", "}", ""])


def _values(names):
    return ", ".join(f"%{name}" for name in names)


def _types(names, types):
    return ", ".join(f"tensor<{types[name]}>" for name in names)


def dataflow(text):
    program = parse_program(text)
    schedule = make_schedule(program)
    return Dataflow(program, schedule, schedule.entries[0])


def evaluate(text, *arrays, emulated=False):
    graph = dataflow(text)
    return run(graph, lambda value: np.asarray(arrays[graph.arguments.index(value)]), emulated=emulated)


def one_op(op, *arrays, dtype="f32", emulated=False):
    """`op` is `name(a, b, ...) {attributes} : types`, with a letter for each array."""
    elements = (dtype if np.asarray(array).dtype.kind == "f" else "i32" for array in arrays)
    types = ["x".join([*map(str, np.shape(array)), element]) for array, element in zip(arrays, elements, strict=True)]
    names = ", ".join(f"r{number}" for number in range(op.rpartition(" : ")[2].count(", ") + 1))
    results = evaluate(module(dict(zip("abcdefg", types, strict=False)), f"{names} = {op}"), *arrays, emulated=emulated)
    return results[0] if len(results) == 1 else results


def set_up(text, reference=None, **sources):
    program = parse_program(text)
    parsed_reference = Reference("the reference", parse_program(reference)) if reference else None
    return prepare(program, make_schedule(program), GoldenRequest(reference=parsed_reference, **sources))


def comparison(text, reference=None, tolerance=None, **sources):
    return compare_with_goldens(set_up(text, reference, **sources), tolerance or Tolerance())


def blamed(text, reference=None, **options):
    """The location and the cause of each mismatch."""
    return [(blame.place.loc, str(blame.cause)) for blame in comparison(text, reference, **options).accuracy.blames]
