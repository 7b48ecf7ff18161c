import json
import sys
from urllib.parse import quote
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from support.builder import Builder, dram
from support.places import CORPUS, EXAMPLES, needs_corpus
from support.ttmlir_binary import ttnn_binary

CLASH = EXAMPLES / "cb_clash.mlir"
# The real command, except that it does not ask its registry for a newer version.
START = """
from model_explorer import cmdline, server
server._check_new_version = lambda *_: {}
cmdline.main()
"""


@pytest.fixture(scope="module")
def address(serve):
    with serve(sys.executable, "-c", START, "--no_open_in_browser", "--extensions=ttnn_validate.explorer") as address:
        yield address


@pytest.fixture
def send(address):
    def send(extension, command, path, **more):
        body = {"extensionId": extension, "cmdId": command, "modelPath": str(path), "deleteAfterConversion": False}
        headers = {"Content-Type": "application/json"}
        with urlopen(Request(f"{address}/apipost/v1/send_command", json.dumps(body | more).encode(), headers)) as reply:
            return json.load(reply)

    return send


def convert(send, path):
    return send("ttnn_validate", "convert", path, settings={})


def overlay(send, name, path, **values):
    return send(f"ttnn_validate_{name}", "run", path, graphId="main", configValues=values)


@pytest.mark.parametrize("suffix", ["mlir", "ttnn"])
def test_nodes_are_nested_and_carry_memory_and_findings(send, tmp_path, suffix):
    path = tmp_path / f"clash.{suffix}"
    path.write_bytes(ttnn_binary(CLASH.read_text()) if suffix == "ttnn" else CLASH.read_bytes())
    (graph,) = convert(send, path)["graphs"]
    (node,) = (node for node in graph["nodes"] if node["style"])
    attributes = {attribute["key"]: attribute for attribute in node["attrs"]}
    assert (node["label"], node["namespace"], len(node["incomingEdges"])) == ("ttnn.matmul", "mlp", 2)
    assert attributes["l1_memory"] == {"key": "l1_memory", "value": "0.7897", "display_type": "memory"}
    assert attributes["dram_memory"]["display_type"] == "memory"
    assert "needs 640 KiB of scratch" in attributes["error: cb_clash"]["value"]
    dram, l1 = overlay(send, "memory", path)["result"]
    assert l1["results"][node["id"]]["value"] > 100 > dram["results"][node["id"]]["value"] > 0


def test_pcc_is_an_overlay(send):
    assert len(send("ttnn_validate_pcc", "get_config_editors", "")["configEditors"]) == 3
    (pcc,) = overlay(send, "pcc", EXAMPLES / "mlp.mlir")["result"]
    assert pcc["name"] == "PCC (emulated values)"
    assert 0.99 < min(result["value"] for result in pcc["results"].values()) < 1


def test_what_is_missing_gets_a_message_to_act_on(send, tmp_path):
    graph = Builder()
    (tmp_path / "idle.mlir").write_text(graph.returning(graph.argument(dram(32, 32))))
    (tmp_path / "early.mlir").write_text('func.func @f() {\n  "ttir.relu"() : () -> ()\n  return\n}\n')
    assert "--enable-golden" in overlay(send, "pcc", tmp_path / "idle.mlir")["error"]
    assert "absent.npz" in overlay(send, "pcc", EXAMPLES / "mlp.mlir", inputs="absent.npz")["error"]
    assert "ttmlir-opt" in convert(send, tmp_path / "early.mlir")["error"]


@pytest.mark.parametrize(
    "graph",
    [
        CLASH,
        pytest.param(CORPUS / "failures/cb_clash_matmul.mlir", marks=needs_corpus),
        pytest.param(CORPUS / "models/resnet_hf_O2.mlir", marks=needs_corpus),
    ],
    ids=lambda path: path.stem,
)
def test_the_web_app_opens_the_graph(address, page, graph):
    models = {"models": [{"url": str(graph), "adapterId": "ttnn_validate"}]}
    page.goto(f"{address}/?data={quote(json.dumps(models))}")
    expect(page.locator("info-panel")).to_contain_text("ops on a mock n150")
    page.get_by_text("Add per-node data").click()
    expect(page.get_by_role("dialog")).to_contain_text("The peak of L1 and DRAM inside each op")
    page.get_by_role("dialog").get_by_text("Memory", exact=True).click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("info-panel")).to_contain_text("L1 peak, % of capacity")
    assert page.errors == []
