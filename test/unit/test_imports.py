"""What the import contracts cannot say: no files import each other, not even for their types."""

import graphlib

import grimp


def test_no_modules_import_each_other():
    graph = grimp.build_graph("ttnn_validate", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(imports) > 300
    # Raises CycleError, which names the modules.
    graphlib.TopologicalSorter(imports).prepare()
