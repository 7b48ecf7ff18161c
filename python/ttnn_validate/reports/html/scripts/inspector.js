"use strict";
// The panel of the chosen op: where it is, its findings, its figures, its memory and its text.

function showOp(graph, op) {
  const where = [op.source, `line ${op.line} in @${op.function}`, `step ${op.step}`].filter(Boolean);
  const scores = scoreViews(graph, op);
  const memory = [memoryFigures(graph, op), ...memoryViews(graph, op)];
  $("op-title").replaceChildren(`${opName(op)} `, element("span", "muted", locationName(op)));
  $("op-body").replaceChildren(element("div", "",
    element("p", "where", ...where.map((text) => element("span", "", text))),
    ...op.findings.map((finding) => element("p", finding.severity, `${finding.title} [${finding.kind}]`)),
    ...changeViews(op),
    ...(op.lacking ? [...memory, ...scores] : [...scores, ...memory]),
    tableFigures(graph, op),
    element("pre", "ir", op.ir.includes(op.location) ? op.ir : `${op.ir}\n${op.location}`)));
}

function memoryFigures(graph, op) {
  if (!graph.hasMemory) return null;
  const figures = [
    figure("L1 headroom", headroomText(op), op.lacking === "l1"),
    figure("Scratch", scratchText(op)),
    figure("L1 peak", bounded(op, op.l1Peak), op.lacking === "l1"),
  ];
  const dram = figure("DRAM peak", amount(graph, "dram", op.dramPeak), op.lacking === "dram");
  if (op.lacking === "dram") figures.unshift(dram);
  else figures.push(dram);
  if (op.lacking === "l1_small") figures.unshift(figure("L1_SMALL peak", bytes(op.smallPeak), true));
  return element("div", "figures", ...figures);
}

function changeViews({ changes }) {
  if (!changes.length) return [];
  const line = (change) => element("p", "change",
    `${change.what}: `, element("span", "old", change.old), " → ", element("span", "new", change.new));
  return [element("h4", "", "Since the old compile"), ...changes.map(line)];
}

// The op's values in the analyses that have no view of their own. A narrow window has no room for their columns.
function tableFigures({ tables }, op) {
  const figures = [];
  for (const { columns, byStep } of tables) {
    (byStep[op.step] ?? []).forEach((value, position) => {
      if (value !== null) figures.push(figure(columns[position], String(value)));
    });
  }
  return figures.length > 0 && element("div", "figures", ...figures);
}
