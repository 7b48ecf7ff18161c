"""A failing graph whose names try to break out of every format."""

from support.builder import Builder, dram, l1, per_core

NAME = '</script><img src=x onerror="window.broken=1"><!--<script>]]>&{0}[a](b)\x1b\ufffe'


def hostile_clash():
    graph = Builder(source="<b>my model</b>.py")
    left, right = graph.argument(dram(2048, 1024), NAME), graph.argument(dram(1024, 2048))
    held = graph.op("neg", graph.argument(dram(*per_core(1000))), to=l1(*per_core(1000)), at=f"held {NAME}")
    return graph.returning(graph.matmul(left, right, at=NAME, blocks=(8, 8, 8)), held)
