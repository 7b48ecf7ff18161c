import contextlib
import json
import os
import sqlite3
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from support.places import CORPUS, EXAMPLES, needs_corpus, run

L1 = 1


@pytest.fixture
def opened(serve, tmp_path):
    """The graph's memory as our own JSON has it, and a function that makes the server's URLs."""

    @contextlib.contextmanager
    def opened(graph):
        folder = tmp_path / "reports" / "graph"
        report = json.loads(run(graph, "--memory", "--json", "-", "--visualizer", folder).stdout)["results"][0]
        quiet = {"LAUNCH_BROWSER_ON_START": "false", "USAGE_RECORDING_DISABLED": "true", "FLASK_ENV": "production"}
        data = {"APP_DATA_DIRECTORY": str(tmp_path / "app"), "REPORT_DATA_DIRECTORY": str(tmp_path / "data")}
        with serve(os.environ["TTNN_VISUALIZER"], "--profiler-path", folder, **quiet, **data) as address:
            with contextlib.closing(sqlite3.connect(next((tmp_path / "app").glob("*.db")))) as sessions:
                ((instance,),) = sessions.execute("SELECT instance_id FROM instances")

            def url(path, **query):
                return f"{address}/{path}?{urlencode({'instanceId': instance, **query})}"

            yield report["memory"], url

    return opened


def fetch(url):
    with urlopen(url) as reply:
        return json.load(reply)


@pytest.mark.parametrize(
    "graph",
    [
        EXAMPLES / "cb_clash.mlir",
        pytest.param(CORPUS / "failures/cb_clash_matmul.mlir", marks=needs_corpus),
        pytest.param(CORPUS / "models/resnet_hf_O2.mlir", marks=needs_corpus),
    ],
    ids=lambda path: path.stem,
)
def test_it_serves_each_op_with_its_source_its_buffers_and_their_pages(opened, page, graph):
    with opened(graph) as (memory, url):
        rows = fetch(url("api/operations"))
        assert [row["name"] for row in rows] == [
            op["place"]["op"].replace("func.func", "argument") for op in memory["ops"]
        ]
        op = max(memory["ops"], key=lambda op: op["l1"]["peak"])
        row = op["step"] + 1
        details = fetch(url(f"api/operations/{row}"))
        assert f'File "{graph.name}", line {op["place"]["line"]}' in details["stack_trace"]
        assert details["inputs"]
        assert (
            sum(b["max_size_per_bank"] for b in details["buffers"] if b["buffer_type"] == L1) == op["l1"]["allocated"]
        )
        assert len({page["bank_id"] for page in fetch(url("api/buffer-pages", operation_id=row))}) == 64
        assert [row["id"] for row in rows if row["error"]] == ([row] if op["headroom"] < 0 else [])

        page.goto(url(f"operations/{row}"))
        expect(page.get_by_text(f"{row} {op['place']['op']}").first).to_be_visible()
        expect(page.get_by_text("L1 Memory").first).to_be_visible()
        assert page.errors == []
