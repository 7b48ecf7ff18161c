"use strict";
// Draws the panels one under another over op order, and keeps the range of steps that is in view.
// The chart library only draws. The pointer is handled in chart_pointer.js, and the cursor is an element of our own.

const PANEL_HEIGHT = 165, LEAST_HEIGHT = 400;
const MARGIN = { l: 56, r: 8, t: 0, b: 24 };
const FEWEST_STEPS_IN_VIEW = 4;
const MOST_BLAME_BANDS = 20;
const HINT = "Click to choose an op, drag to zoom, double-click to zoom out.";

function loadChartLibrary() {
  if (!window.Plotly) document.head.append(element("script", "", $("chart-library").textContent));
}

class Charts {
  constructor() {
    $("plot-area").style.inset = `${MARGIN.t}px ${MARGIN.r}px ${MARGIN.b}px ${MARGIN.l}px`;
    $("to-capacity").addEventListener("input", () => this.draw());
    $("zoom-out").addEventListener("click", () => this.zoomOut());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    window.addEventListener("resize", () => this.draw());
  }

  show(graph) {
    this.graph = hasCharts(graph) ? graph : null;
    $("chart-card").hidden = !this.graph;
    $("to-capacity-label").hidden = !graph.hasMemory;
    if (this.graph) this.zoomOut();
  }

  zoomOut() {
    this.zoom(0, this.graph.ops.length - 1);
  }

  // `first` and `last` are steps, and both are in view.
  zoom(first, last) {
    const total = this.graph.ops.length;
    this.count = Math.min(Math.max(last - first + 1, FEWEST_STEPS_IN_VIEW), total);
    this.first = Math.min(Math.max(first, 0), total - this.count);
    $("zoom-out").hidden = this.count === total;
    this.draw();
  }

  // The view follows the chosen op.
  choose(step) {
    this.chosen = step;
    if (!this.graph) return;
    if (step < this.first || step >= this.first + this.count) {
      const first = step - Math.floor(this.count / 2);
      this.zoom(first, first + this.count - 1);
    }
    this.placeCursor();
  }

  // `share` is a position across the plot, from 0 to 1.
  stepAt(share) {
    return this.first + Math.min(Math.max(Math.floor(share * this.count), 0), this.count - 1);
  }

  placeCursor() {
    const share = (this.chosen - this.first + 0.5) / this.count;
    $("cursor").hidden = !(share > 0 && share < 1);
    $("cursor").style.left = `${100 * share}%`;
  }

  draw() {
    if (!this.graph || $("explorer").hidden) return;
    loadChartLibrary();
    this.panels = panelsOf(this.graph, $("to-capacity").checked);
    const layout = this.frame();
    const traces = this.panels.flatMap((panel, position) => addPanel(layout, panel, position, this.panels.length));
    Plotly.react($("charts"), traces, layout, { staticPlot: true });
    showLegend(traces, this.panels.some((panel) => panel.blamed?.length));
    this.showReadout(null);
    this.placeCursor();
  }

  frame() {
    return {
      width: $("charts").clientWidth, height: Math.max(PANEL_HEIGHT * this.panels.length + MARGIN.b, LEAST_HEIGHT),
      margin: { ...MARGIN, autoexpand: false }, showlegend: false, paper_bgcolor: "transparent", plot_bgcolor: "transparent",
      font: { color: colour("muted"), size: 11, family: "system-ui, sans-serif" },
      xaxis: {
        anchor: `y${this.panels.length}`, range: [this.first - 0.5, this.first + this.count - 0.5],
        showgrid: false, zeroline: false, tickformat: "d", ticklabelstandoff: 4, dtick: this.count < 12 ? 1 : undefined,
      },
      shapes: [], annotations: [],
    };
  }

  // The line under the charts, about the op that a click would choose.
  showReadout(op) {
    if (!op) {
      $("readout").textContent = HINT;
      return;
    }
    const parts = [`Step ${op.step}, ${opName(op)} ${locationName(op)}`.trim()];
    if (this.graph.hasMemory) parts.push(`L1 ${bounded(op, op.l1Peak)}, DRAM ${amount(this.graph, "dram", op.dramPeak)}`);
    if (op.score) parts.push(`PCC ${op.score.pccText} against ${op.score.against}`);
    $("readout").textContent = `${parts.join(". ")}. ${op.score ? valueOrigin(this.graph, op.score) : ""}`;
  }
}

// Adds the panel's axis, captions and lines to the layout, and gives its traces.
function addPanel(layout, panel, position, panelCount) {
  const suffix = position ? position + 1 : "";
  const yaxis = `y${suffix}`;
  const [bottom, top] = [1 - (position + 1) / panelCount + 0.01, 1 - (position + 0.2) / panelCount];
  layout[`yaxis${suffix}`] = {
    domain: [bottom, top], gridcolor: colour("line"), zeroline: false, ticklabelstandoff: 4, separatethousands: true, ...panel.axis,
  };

  const caption = { xref: "paper", yref: "paper", y: top, yanchor: "bottom", showarrow: false };
  const limitIsInView = !panel.axis.range || panel.limit <= panel.axis.range[1];
  layout.annotations.push(
    { ...caption, x: 0, xanchor: "left", text: panel.title, font: { color: colour("text"), size: 12 } },
    { ...caption, x: 1, xanchor: "right", text: limitIsInView ? `- - ${panel.limitText}` : `${panel.limitText}, off the chart` });

  const line = { color: colour("error"), width: 1, dash: "dash" };
  layout.shapes.push({ type: "line", xref: "paper", yref: yaxis, x0: 0, x1: 1, y0: panel.limit, y1: panel.limit, line });
  for (const step of (panel.blamed ?? []).slice(0, MOST_BLAME_BANDS)) {
    layout.shapes.push({
      type: "rect", layer: "below", xref: "x", yref: "paper", x0: step - 0.5, x1: step + 0.5, y0: bottom, y1: top,
      fillcolor: colour("blamed"), line: { color: colour("blamed"), width: 2 },
    });
  }
  return panel.traces.filter((trace) => trace.x.length).map((trace) => ({ ...trace, yaxis }));
}

function showLegend(traces, hasBlame) {
  const symbols = new Map(traces.map((trace) => [trace.name, trace.meta]));
  if (hasBlame) symbols.set("the blamed op", "band");
  const entries = [...symbols].map(([name, symbol]) => element("span", "", element("span", `symbol ${symbol}`), name));
  $("legend").replaceChildren(...entries);
}
