"""Files that the real `ttnn.dump_tensor` wrote, read without TT-NN."""

import numpy as np
import pytest

from support.dumps import dump, write_dumps
from support.places import EXAMPLES
from ttnn_validate.golden.arrays import read_arrays
from ttnn_validate.model.errors import InputError

SHAPES = ((2, 40, 70), (5,), (33, 1))
PLAIN = ("bfloat16", "float32", "uint32", "int32", "uint16", "uint8")
FORMS = [(dtype, tiled) for dtype in PLAIN for tiled in (False, True)] + [("bfloat8_b", True), ("bfloat4_b", True)]


def values(shape, dtype):
    """Small integers, which even bfloat4_b holds exactly."""
    least = 0 if dtype.startswith("uint") else -7
    integers = np.random.default_rng(0).integers(least, 8, shape)
    return integers if "int" in dtype else integers / 4


def name(shape, dtype, tiled):
    return f"{len(shape)}_{dtype}_{tiled}.tensorbin"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    dumps = {folder / name(shape, *form): dump(values(shape, form[0]), *form) for shape in SHAPES for form in FORMS}
    for spread in ("replicated", "sharded"):
        dumps[folder / f"{spread}.tensorbin"] = dump(values((4, 8), "float32"), spread=spread)
    for subfolder, shape in (("fitting", (32, 32)), ("other", (32, 64))):
        (folder / subfolder).mkdir()
        for position in range(3):
            dumps[folder / subfolder / f"arg{position}.tensorbin"] = dump(values(shape, "bfloat16"), "bfloat16", True)
    write_dumps(dumps)
    return folder


def read(path):
    (item,) = read_arrays(path).items
    return item.load()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dtype", "tiled"), FORMS)
def test_every_type_and_layout_gives_its_values(folder, shape, dtype, tiled):
    assert np.array_equal(read(folder / name(shape, dtype, tiled)), values(shape, dtype))


def test_one_chip_s_share_is_not_taken_for_the_whole(folder):
    assert np.array_equal(read(folder / "replicated.tensorbin"), values((4, 8), "float32"))
    with pytest.raises(InputError, match=r"sharded\.tensorbin.*spread over a mesh"):
        read(folder / "sharded.tensorbin")


def test_a_damaged_file_is_read_or_refused_by_name(folder, tmp_path):
    sound = (folder / name((5,), "float32", False)).read_bytes()
    damaged = [sound[:length] for length in range(0, len(sound), 7)]
    damaged += [sound[:at] + b"\xff" + sound[at + 1 :] for at in range(len(sound))]
    refusals = []
    for data in damaged:
        (tmp_path / "bad.tensorbin").write_bytes(data)
        try:
            read(tmp_path / "bad.tensorbin")
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > len(sound) // 7
    assert all("bad.tensorbin" in refusal for refusal in refusals)


@pytest.mark.parametrize(("subfolder", "made_up"), [("fitting", 0), ("other", 3)])
def test_an_export_s_tensors_are_used_only_by_the_graph_that_they_fit(check, folder, subfolder, made_up):
    report = check(EXAMPLES / "accuracy/lowering_bug.mlir", enable_golden=True, exported_inputs=folder / subfolder)
    assert report.accuracy.random_inputs == made_up
    assert any("were not used" in note for note in report.notes) == bool(made_up)
