"use strict";
// The columns of the table of ops. Each has the `value` by which it sorts, and the `text` that it shows.
// Where the table is too narrow for all, those with the lowest `priority` are left out. The op's panel shows them all.

const ALWAYS = Infinity;

function numberColumn(title, width, priority, value, text = value) {
  return { title, width, priority, value, text, isNumeric: true, stretch: 0 };
}

function textColumn(title, width, priority, value, stretch = 0) {
  return { title, width, priority, value: (op) => value(op) || null, text: value, isNumeric: false, stretch };
}

function columnsOf(graph) {
  const some = (test) => graph.ops.some(test);
  const kinds = (op) => op.findings.map((finding) => finding.kind).join(", ");
  return [
    numberColumn("Step", 58, 3, (op) => op.step),
    numberColumn("Line", 58, ALWAYS, (op) => op.line),
    textColumn("Op", 130, ALWAYS, opName, 2),
    textColumn("Location", 120, ALWAYS, locationName, 4),
    some((op) => op.source && op.source !== op.loc) && sourceColumn(),
    ...memoryColumns(graph),
    ...accuracyColumns(graph),
    some((op) => op.changes.length) && textColumn("Changed", 120, 4, (op) => op.changes.map((change) => change.what).join(", "), 1),
    ...graph.tables.flatMap(stepTableColumns),
    textColumn("Finding", some((op) => op.severity) ? 148 : 72, ALWAYS, kinds),
  ].filter(Boolean);
}

// The folders would take all the room, and so are only in the tooltip.
function sourceColumn() {
  const source = (op) => op.source;
  return { ...textColumn("Source", 130, 2, source, 1), text: (op) => op.source.split("/").at(-1), tooltip: source };
}

function memoryColumns(graph) {
  if (!graph.hasMemory) return [];
  const dramPriority = graph.ops.some((op) => op.lacking === "dram") ? 8 : 3;
  return [
    numberColumn("L1 peak", 112, 5, (op) => op.l1Peak, (op) => bounded(op, op.l1Peak)),
    numberColumn("Scratch", 112, 0, (op) => op.scratch, (op) => (op.scratch === null ? "" : scratchText(op))),
    numberColumn("L1 headroom", 122, ALWAYS, (op) => op.headroom, headroomText),
    numberColumn("DRAM peak", 102, dramPriority, (op) => op.dramPeak, (op) => amount(graph, "dram", op.dramPeak)),
  ];
}

function accuracyColumns(graph) {
  if (!graph.points.length) return [];
  return [
    numberColumn("PCC", 84, 7, (op) => op.score?.pcc, (op) => op.score?.pccText),
    textColumn("Golden", 84, 6, (op) => op.score?.golden),
  ];
}

function stepTableColumns({ columns, byStep }) {
  return columns.map((title, position) => {
    const value = (op) => byStep[op.step]?.[position] ?? null;
    const hasText = Object.values(byStep).some((row) => typeof row[position] === "string");
    return hasText ? textColumn(title, 110, 1, value) : numberColumn(title, 100, 1, value);
  });
}

function columnsThatFit(columns, room) {
  let kept = columns;
  const lesser = columns.filter((column) => column.priority !== ALWAYS).sort((a, b) => a.priority - b.priority);
  for (const column of lesser) {
    if (totalWidth(kept) > room) kept = kept.filter((each) => each !== column);
  }
  return kept;
}

const totalWidth = (columns) => columns.reduce((sum, column) => sum + column.width, 0);
const gridTrack = ({ width, stretch }) => (stretch ? `minmax(${width}px, ${stretch}fr)` : `${width}px`);
