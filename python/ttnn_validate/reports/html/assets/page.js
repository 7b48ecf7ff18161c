"use strict";
// Which graph and which op are chosen. The address keeps both, as #graph=0&step=12, so that a link can name an op.

(() => {
  const explorer = document.getElementById("explorer"), sections = [...document.querySelectorAll(".graph")];
  const asked = new URLSearchParams(location.hash.slice(1));
  let shown, graph, table, chosen;
  let chartsAreWired = false;

  function chooseOp(step) {
    if (!graph?.ops[step]) return;
    chosen = step;
    showOp(graph, graph.ops[step]);
    table.choose(graph.ops[step]);
    if (hasCharts(graph)) markInCharts(step);
    history.replaceState(null, "", `#graph=${shown}&step=${step}`);
  }

  function move(direction) {
    const skipped = (op) => op && isBookkeeping(op) && !op.severity && !$("all-steps").checked;
    let step = chosen + direction;
    while (skipped(graph.ops[step])) step += direction;
    chooseOp(step);
  }

  // The chart library gives the element its `on` when it first draws there.
  function wireCharts() {
    const redraw = () => graph && hasCharts(graph) && drawCharts(graph);
    $("charts").on("plotly_click", ({ points }) => chooseOp(points[0].x));
    $("charts").on("plotly_afterplot", () => markInCharts(chosen));
    $("charts").on("plotly_relayout", () => markInCharts(chosen));
    $("charts").on("plotly_hover", ({ points }) => showReadout(graph, points[0].x));
    $("charts").on("plotly_unhover", () => showReadout(graph, -1));
    $("to-capacity").addEventListener("input", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    chartsAreWired = true;
  }

  function showCharts() {
    $("chart-card").hidden = !hasCharts(graph);
    $("to-capacity-label").hidden = !graph.hasMemory;
    $("inspector").classList.toggle("wide", !hasCharts(graph));
    if (!hasCharts(graph)) return;
    drawCharts(graph);
    if (!chartsAreWired) wireCharts();
  }

  function wireExplorer() {
    $("previous").addEventListener("click", () => move(-1));
    $("next").addEventListener("click", () => move(1));
    document.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (direction && graph && event.target !== $("search") && !event.altKey && !event.metaKey) move(direction);
    });
    return new OpTable();
  }

  function chooseGraph(number, step) {
    shown = number;
    sections.forEach((section, i) => (section.hidden = i !== number));
    document.querySelectorAll("[data-graph]").forEach((button, i) => (button.ariaCurrent = i === number));
    const json = sections[number].querySelector("script");
    graph = json && readGraph(json.textContent);
    explorer.hidden = !graph;
    if (!graph) return;
    const withSeverity = (severity) => graph.ops.find((op) => op.severity === severity);
    const first = graph.ops[step] ?? withSeverity("error") ?? withSeverity("warning") ?? graph.ops[graph.tightest ?? 0];
    showCharts();
    table ??= wireExplorer();
    table.show(graph);
    chooseOp(first.step);
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-graph], [data-step]");
    if (!button) return;
    if (button.dataset.graph) return chooseGraph(Number(button.dataset.graph));
    chooseOp(Number(button.dataset.step));
    if (target.closest(".finding")) $("inspector").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });

  const number = (name) => Number.parseInt(asked.get(name), 10);
  chooseGraph(sections[number("graph")] ? number("graph") : Number(document.body.dataset.first), number("step"));
})();
