"use strict";
// The table of ops. Only the rows in view are in the document.

const ROW_HEIGHT = 26, ROWS_IN_VIEW = 24;

const column = (title, width, value, text = value, numeric = true) => ({ title, width, value, text, numeric });
const words = (title, width, value) => column(title, width, value, value, false);

function memoryColumns(graph) {
  if (!graph.hasMemory) return [];
  const sized = (title, key, format = bytes) => column(title, "96px", (op) => op[key], (op) => (op[key] === null ? "" : format(op[key])));
  return [
    sized("L1 peak", "l1Peak"),
    sized("Scratch", "scratch"),
    column("Headroom", "120px", (op) => op.headroom, headroomText),
    sized("DRAM peak", "dramPeak", graph.dram),
  ];
}

function accuracyColumns(graph) {
  if (!graph.scores.length) return [];
  return [column("PCC", "84px", (op) => op.score?.pcc, (op) => op.score?.pcc.toFixed(5) ?? "")];
}

function stepTableColumns({ columns, byStep }) {
  return columns.map((title, position) => {
    const value = (op) => byStep[op.step]?.[position] ?? null;
    const numeric = Object.values(byStep).every((row) => typeof row[position] !== "string");
    return column(title, "120px", value, value, numeric);
  });
}

function columnsOf(graph) {
  return [
    column("Step", "64px", (op) => op.step),
    column("Line", "64px", (op) => op.line),
    words("Op", "minmax(140px, 1fr)", opName),
    words("Location", "minmax(140px, 2fr)", (op) => op.loc),
    ...memoryColumns(graph),
    ...accuracyColumns(graph),
    ...graph.tables.flatMap(stepTableColumns),
    words("Finding", "140px", (op) => op.findings.map((finding) => finding.kind).join(", ") || null),
  ];
}

class OpTable {
  constructor() {
    $("ops").addEventListener("scroll", () => this.draw());
    for (const id of ["search", "all-steps"]) $(id).addEventListener("input", () => this.filter());
  }

  show(graph) {
    Object.assign(this, { graph, columns: columnsOf(graph), direction: 1 });
    this.sorted = this.columns[0];
    $("ops").style.setProperty("--columns", this.columns.map((column) => column.width).join(" "));
    $("ops-head").replaceChildren(...this.columns.map((column) => {
      column.heading = element("button", column.numeric ? "number" : "", column.title);
      column.heading.role = "columnheader";
      column.heading.addEventListener("click", () => this.sortBy(column));
      return column.heading;
    }));
    this.filter();
  }

  sortBy(column) {
    this.direction = column === this.sorted ? -this.direction : 1;
    this.sorted = column;
    this.filter();
  }

  filter() {
    const terms = $("search").value.toLowerCase().split(/\s+/).filter(Boolean), all = $("all-steps").checked;
    const text = (op) => (op.text ??= [opName(op), op.location, op.ir, ...op.findings.map((f) => f.kind)].join(" ").toLowerCase());
    const wanted = (op) => (all || op.severity || !isBookkeeping(op)) && terms.every((term) => text(op).includes(term));
    // Rows without a value come last either way.
    const order = (a, b) => (a == null) - (b == null) || this.direction * ((a > b) - (a < b));
    this.rows = this.graph.ops.filter(wanted).sort((a, b) => order(this.sorted.value(a), this.sorted.value(b)));
    for (const column of this.columns) {
      column.heading.ariaSort = column !== this.sorted ? "none" : this.direction > 0 ? "ascending" : "descending";
    }
    $("count").textContent = `${fixed(this.rows.length, 0)} of ${fixed(this.graph.ops.length, 0)} steps`;
    $("ops-rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    $("ops").scrollTop = 0;
    this.draw();
  }

  choose(op) {
    this.chosen = op;
    const top = this.rows.indexOf(op) * ROW_HEIGHT, { scrollTop, clientHeight } = $("ops");
    if (top >= 0 && (top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_HEIGHT)) $("ops").scrollTop = top - clientHeight / 2;
    this.draw();
  }

  draw() {
    const first = Math.floor($("ops").scrollTop / ROW_HEIGHT);
    $("ops-rows").replaceChildren(...this.rows.slice(first, first + ROWS_IN_VIEW).map((op, i) => {
      const cells = this.columns.map((column) => Object.assign(element("span", column.numeric ? "number" : "", column.text(op)), { role: "cell" }));
      const row = Object.assign(element("div", op.severity, ...cells), { role: "row", ariaSelected: op === this.chosen });
      row.style.top = `${(first + i) * ROW_HEIGHT}px`;
      row.dataset.step = op.step;
      return row;
    }));
  }
}
