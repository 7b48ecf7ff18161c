"use strict";
// Memory and accuracy over op order: one panel under another, sharing their x axis.

const PANEL_HEIGHT = 165, LEAST_HEIGHT = 450;
const MARGIN = { l: 52, r: 8, t: 0, b: 52 };
const HINT = "Click to choose an op, drag to zoom, double-click to zoom out.";
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function memoryPanel(graph, { title, peak, held, capacity, scale, fit }) {
  const highest = graph.ops.reduce((most, op) => Math.max(most, op[peak]), 0);
  const top = (fit && highest < capacity / 2 ? highest || capacity : Math.max(highest, capacity)) * scale;
  const [unit, divisor] = top < 2 ** 22 ? ["KiB", 2 ** 10] : top < 2 ** 32 ? ["MiB", 2 ** 20] : ["GiB", 2 ** 30];
  // A deallocation has no peak of its own.
  const values = (ops, key) => ops.map((op) => (op[op.op === "ttnn.deallocate" ? held : key] * scale) / divisor);
  const area = (key, name, shade) => ({
    x: graph.ops.map((op) => op.step), y: values(graph.ops, key), name, mode: "lines", fill: "tozeroy",
    line: { shape: "hvh", width: 1, color: colour(shade) }, fillcolor: `${colour(shade)}70`,
  });
  const marks = ["warning", "error"].map((severity) => {
    const ops = graph.ops.filter((op) => op.severity === severity);
    const marker = { symbol: severity === "error" ? "x" : "diamond", size: 10, color: colour(severity) };
    return { x: ops.map((op) => op.step), y: values(ops, peak), name: severity, mode: "markers", marker, cliponaxis: false };
  });
  const inside = area(peak, "peak inside the op", "scratch");
  const after = { ...area(held, "allocated after it", "tensor"), fillcolor: colour("tensor-area") };
  return {
    title: `${title}, ${unit}`, traces: [inside, after, ...marks], axis: { range: [0, (1.08 * top) / divisor] },
    limit: (capacity * scale) / divisor, limitText: `capacity ${bytes(capacity * scale)}`,
  };
}

function accuracyPanel(graph, title, key, ownKey, axis) {
  const series = (field, name, shade) => ({
    x: graph.scores.map((score) => score.step), y: graph.scores.map((score) => score[field]), name,
    mode: "markers", marker: { size: 5, color: colour(shade) },
  });
  const failed = graph.scores.filter((score) => graph.ops[score.step].severity === "error");
  const marks = {
    x: failed.map((score) => score.step), y: failed.map((score) => score[key]), name: "error", mode: "markers",
    marker: { symbol: "x", size: 10, color: colour("error") },
  };
  const limit = graph.accuracy.limits[key];
  return {
    title: `${title} (${graph.accuracy.values})`, axis, limit, limitText: `limit ${limit}`,
    traces: [series(ownKey, "the op's own error", "intermediate"), series(key, "with all error before it", "kept"), marks],
  };
}

function memoryPanels(graph) {
  if (!graph.hasMemory) return [];
  const { l1, dram, l1_small: small } = graph.regions;
  const panel = (title, held, { capacity }, scale, fit) =>
    memoryPanel(graph, { title, peak: `${held}Peak`, held, capacity, scale, fit });
  const panels = [panel("L1 per core", "l1", l1, 1), panel("DRAM", "dram", dram, dram.banks, !$("to-capacity").checked)];
  if (graph.ops.some((op) => op.smallPeak)) panels.push(panel("L1_SMALL per core", "small", small, 1));
  return panels;
}

const hasCharts = (graph) => graph.hasMemory || graph.scores.length > 0;

function panelsOf(graph) {
  const panels = memoryPanels(graph);
  if (graph.scores.length) {
    panels.push(accuracyPanel(graph, "PCC", "pcc", "ownPcc", {}));
    panels.push(accuracyPanel(graph, "Relative RMS error", "rms", "ownRms", { type: "log", exponentformat: "power", dtick: 1 }));
  }
  return panels;
}

function drawCharts(graph) {
  const panels = panelsOf(graph);
  const grid = { gridcolor: colour("line"), zeroline: false, ticklabelstandoff: 4 };
  const layout = {
    height: Math.max(PANEL_HEIGHT * panels.length + 60, LEAST_HEIGHT), margin: MARGIN,
    hovermode: "x", hoverdistance: -1,
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", font: { color: colour("muted"), size: 11, family: "system-ui, sans-serif" },
    legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: {
      ...grid, showgrid: false, anchor: `y${panels.length}`, range: [-0.5, graph.ops.length - 0.5], tickformat: "d",
      minallowed: -0.5, maxallowed: graph.ops.length - 0.5, ...(graph.ops.length < 12 && { dtick: 1 }),
    },
    shapes: [], annotations: [],
  };
  const traces = [], named = new Set();
  panels.forEach((panel, i) => {
    const suffix = i ? i + 1 : "", y = `y${suffix}`;
    const domain = [1 - (i + 1) / panels.length + 0.01, 1 - (i + 0.2) / panels.length];
    layout[`yaxis${suffix}`] = { ...grid, domain, fixedrange: true, separatethousands: true, ...panel.axis };
    const caption = { xref: "paper", yref: "paper", y: domain[1], yanchor: "bottom", showarrow: false };
    layout.annotations.push({ ...caption, x: 0, xanchor: "left", text: panel.title, font: { color: colour("text"), size: 12 } });
    const shown = !panel.axis.range || panel.limit <= panel.axis.range[1];
    layout.annotations.push({ ...caption, x: 1, xanchor: "right", text: shown ? `- - ${panel.limitText}` : `${panel.limitText}, off the chart` });
    const line = { color: colour("error"), width: 1, dash: "dash" };
    layout.shapes.push({ type: "line", xref: "paper", yref: y, x0: 0, x1: 1, y0: panel.limit, y1: panel.limit, line });
    for (const trace of panel.traces.filter((each) => each.x.length)) {
      traces.push({ ...trace, yaxis: y, hoverinfo: "none", showlegend: !named.has(trace.name) });
      named.add(trace.name);
    }
  });
  $("readout").textContent = HINT;
  return Plotly.react($("charts"), traces, layout, { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset" });
}

// The cursor is no part of the chart, which would be laid out anew each time that it moved.
function markInCharts(step) {
  const [from, to] = $("charts").layout.xaxis.range, share = (step - from) / (to - from);
  $("cursor").hidden = share < 0 || share > 1;
  $("cursor").style.left = `calc(${MARGIN.l}px + ${share} * (100% - ${MARGIN.l + MARGIN.r}px))`;
  $("cursor").style.bottom = `${MARGIN.b}px`;
}

function showReadout(graph, step) {
  const op = graph.ops[step];
  if (!op) {
    $("readout").textContent = HINT;
    return;
  }
  const figures = [];
  if (graph.hasMemory) figures.push(`L1 ${bytes(op.l1Peak)}`, `DRAM ${graph.dram(op.dramPeak)}`);
  if (op.score) figures.push(`PCC ${op.score.pcc.toFixed(5)}`);
  $("readout").textContent = `${step}: ${figures.join(", ") || "no figures"} in ${opName(op)} "${op.loc}"`;
}
