"use strict";
// What each panel of the charts plots. charts.js lays the panels out.
//
// A panel has a `title`, `traces` for the chart library, an `axis`, a `limit`, and `prominence(op)`, by which a click
// chooses among ops that share a pixel. A trace's `meta` is the class of its symbol in the legend.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const hasCharts = (graph) => graph.hasMemory || graph.points.length > 0;

const GOLDEN_SERIES = {
  exact: { name: "against the same graph, exact", shade: "kept", symbol: "circle" },
  reference: { name: "against the reference", shade: "tensor", symbol: "square" },
  given: { name: "against a given golden", shade: "scratch", symbol: "square" },
  embedded: { name: "against the binary's golden", shade: "scratch", symbol: "square" },
};

// What went wrong is on top: the memory that ran out, or else the accuracy if an op is blamed for it.
function panelsOf(graph, dramToCapacity) {
  const memory = memoryPanels(graph, dramToCapacity);
  const accuracy = accuracyPanels(graph);
  const accuracyLeads = graph.accuracy?.blamed.length > 0 && !graph.ops[graph.opening].lacking;
  return accuracyLeads ? [...accuracy, ...memory] : [...memory, ...accuracy];
}

function memoryPanels(graph, dramToCapacity) {
  if (!graph.hasMemory) return [];
  const memories = ["l1", "dram"];
  if (graph.ops.some((op) => op.smallPeak || op.lacking === "l1_small")) memories.push("l1_small");
  const lacking = graph.ops[graph.opening].lacking ?? graph.ops.find((op) => op.lacking)?.lacking;
  memories.sort((a, b) => Number(b === lacking) - Number(a === lacking));
  return memories.map((memory) => memoryPanel(graph, memory, memory !== "dram" || dramToCapacity));
}

function unitFor(size) {
  if (size < 4 * MIB) return ["KiB", KIB];
  return size < 4 * GIB ? ["MiB", MIB] : ["GiB", GIB];
}

function memoryPanel(graph, memory, toCapacity) {
  const keys = MEMORY_KEYS[memory];
  const { capacity } = graph.regions[memory];
  const held = (op) => op[keys.held];
  // A deallocation has no peak of its own.
  const peak = (op) => (op.op === "ttnn.deallocate" ? held(op) : op[keys.peak]);
  const granted = (op) => (op.lacking === memory ? grantedOf(graph, op) : peak(op));

  const highest = graph.ops.reduce((most, op) => Math.max(most, peak(op)), 0);
  const ranOut = graph.ops.some((op) => op.lacking === memory);
  const fitsToData = !toCapacity && !ranOut && highest > 0 && highest < capacity / 2;
  const top = fitsToData ? highest : Math.max(highest, capacity);
  const [unit, unitSize] = unitFor(top * bankCount(graph, memory));
  const scaled = (perBank) => (perBank * bankCount(graph, memory)) / unitSize;

  // Each area hides the lower part of the one before it.
  const traces = [
    area(graph, "peak inside the op", "scratch", (op) => scaled(granted(op))),
    area(graph, "allocated after it", "tensor", (op) => scaled(held(op))),
  ];
  if (ranOut) traces.unshift(area(graph, "refused", "error", (op) => (op.lacking === memory ? scaled(peak(op)) : 0)));
  // A want of one memory is not marked on the others.
  const marked = graph.ops.filter((op) => op.severity && (op.lacking ?? memory) === memory);
  traces.push(...findingMarks(marked, (op) => scaled(peak(op))));
  return {
    title: `${MEMORY_NAMES[memory]}${memory === "dram" ? "" : " per core"}, ${unit}`,
    traces, marked, prominence: peak,
    axis: { range: [0, 1.08 * scaled(top)] },
    limit: scaled(capacity), limitText: `capacity ${amount(graph, memory, capacity)}`,
  };
}

// The part of a failed op's peak that it did get.
function grantedOf(graph, op) {
  if (op.lacking === "l1") return op.l1Peak - (op.refused || op.scratch || 0);
  return graph.ops[op.step - 1]?.[MEMORY_KEYS[op.lacking].held] ?? 0;
}

// Each op is a bar from half a step before it to half a step after it.
function area(graph, name, shade, heightOf) {
  const heights = graph.ops.map(heightOf);
  heights.push(heights.at(-1));
  return {
    name, meta: `area ${shade}`, x: heights.map((_, step) => step - 0.5), y: heights, mode: "lines", fill: "tozeroy",
    line: { shape: "hv", width: 1, color: colour(shade) }, fillcolor: colour(`${shade}-area`),
  };
}

function findingMarks(ops, heightOf) {
  return [["warning", "diamond"], ["error", "x"]].map(([severity, symbol]) => {
    const marked = ops.filter((op) => op.severity === severity);
    return {
      name: severity, meta: `${symbol} ${severity}`, x: marked.map((op) => op.step), y: marked.map(heightOf),
      mode: "markers", marker: { symbol, size: 10, color: colour(severity) }, cliponaxis: false,
    };
  });
}

function accuracyPanels(graph) {
  if (!graph.points.length) return [];
  const pcc = accuracyPanel(graph, "PCC", "pcc", "ownPcc");
  const rms = accuracyPanel(graph, "Relative RMS error", "rms", "ownRms");
  return [
    { ...pcc, axis: {}, prominence: (op) => -(op.score?.pcc ?? Infinity) },
    { ...rms, axis: { type: "log", exponentformat: "power", dtick: 1 }, prominence: (op) => op.score?.rms ?? -Infinity },
  ];
}

function accuracyPanel(graph, title, key, ownKey) {
  const { values, limits, kernelSteps, blamed } = graph.accuracy;
  const ranAsKernel = new Set(kernelSteps);
  const isHollow = (point) => ranAsKernel.size > 0 && !ranAsKernel.has(point.step);
  const series = (points, field, { name, shade, symbol }) => ({
    name, meta: `${symbol} ${shade}`, x: points.map((point) => point.step), y: points.map((point) => point[field]), mode: "markers",
    marker: {
      size: symbol === "square" ? 8 : 5, color: colour(shade),
      symbol: points.map((point) => (isHollow(point) ? `${symbol}-open` : symbol)),
    },
  });
  const rounded = graph.points.filter((point) => !point.isExact);
  const traces = [series(rounded, ownKey, { name: "the op's own error", shade: "intermediate", symbol: "circle" })];
  for (const [golden, style] of Object.entries(GOLDEN_SERIES)) {
    traces.push(series(graph.points.filter((point) => point.golden === golden), key, style));
  }
  const marked = graph.ops.filter((op) => op.severity === "error" && !op.lacking && op.score);
  traces.push(...findingMarks(marked, (op) => op.score[key]));
  return {
    title: `${title} (${values}${ranAsKernel.size ? "; hollow: no kernel" : ""})`,
    traces, marked, blamed, limit: limits[key], limitText: `limit ${limits[key]}`,
  };
}
