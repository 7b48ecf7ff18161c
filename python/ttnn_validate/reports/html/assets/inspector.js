"use strict";
// The chosen op: its figures, its L1 at the tightest moment, and its text.

const LISTED_IN_DRAM = 12;
const hex = (address) => `0x${address.toString(16).padStart(6, "0")}`;

function stepLink(op, text) {
  const link = element("button", "link", text);
  link.dataset.step = op.step;
  return link;
}

// What an allocation is, as seen from one op: a short name for the map, and a sentence for the list.
function describe(graph, op, index) {
  const block = graph.allocations[index], maker = graph.ops[block.made], own = maker === op;
  const made = stepLink(maker, maker.loc === "unknown" ? `line ${maker.line}` : maker.loc);
  if (block.role === "intermediate") return { name: "its own", words: ["made and freed inside this op"] };
  if (block.role === "kept") return { name: "TT-NN", words: ["kept by TT-NN since ", made] };
  const end = graph.ops[block.freed];
  const until = end && !block.scoped ? ["until ", stepLink(end, `line ${end.line}`)] : ["until its function returns"];
  const use = op.operands.includes(index) ? ", an operand" : "";
  const origin = own ? ["its result, "] : [made, ` (${opName(maker)}, line ${maker.line})${use}, `];
  return { name: own ? "its result" : made.textContent, words: [...origin, ...until, element("div", "muted", block.tensor)] };
}

function l1Layout(graph, op) {
  const { base, capacity } = graph.regions.l1, small = graph.regions.l1_small;
  const blocks = op.map.map((index) => ({ ...graph.allocations[index], ...describe(graph, op, index) }));
  const needs = [];
  if (op.scratch) {
    const words = [`scratch buffers of ${op.program || "the op"}`];
    needs.push({ role: "scratch", address: base, size: op.scratch, name: `scratch ${bytes(op.scratch)}`, words });
  }
  const gaps = [];
  let end = base + (op.scratch || 0);
  for (const block of [...blocks.filter((each) => each.buffer === "l1"), { address: base + capacity, size: 0 }]) {
    if (block.address > end) gaps.push({ role: "gap", address: end, size: block.address - end, words: ["free"] });
    end = Math.max(end, block.address + block.size);
  }
  if (op.refused) {
    const widest = gaps.reduce((a, b) => (b.size > a.size ? b : a), { address: base, size: 0 });
    const words = ["an allocation that fits in no gap, drawn at the widest"];
    needs.push({ role: "refused", address: widest.address, size: op.refused, name: `wanted ${bytes(op.refused)}`, words });
  }
  const needEnd = Math.max(0, ...needs.map((need) => need.address + need.size));
  const clash = op.headroom < 0 && { address: needEnd + op.headroom, size: -op.headroom };
  return { base, edge: base + capacity, top: Math.max(small.base + small.capacity, needEnd), blocks, needs, gaps, clash };
}

function addressMap({ base, edge, top, blocks, needs, clash }) {
  const placed = (className, { address, size, name }) => {
    const box = element("div", className, size > 0.08 * (top - base) && name && element("span", "", name));
    box.style.left = `${(100 * (address - base)) / (top - base)}%`;
    box.style.width = `${(100 * size) / (top - base)}%`;
    box.title = `${name ?? ""} ${hex(address)}, ${bytes(size)}`;
    return box;
  };
  const lane = (list) => element("div", "lane", ...list.map((block) => placed(`block ${block.role}`, block)));
  return element("div", "",
    element("div", "map", lane(blocks), lane(needs), clash && placed("clash", clash), placed("edge", { address: edge, size: 0 })),
    element("div", "scale", element("span", "", hex(base)), element("span", "", `L1 ends at ${hex(edge)}, then L1_SMALL`)));
}

function blockList(blocks, sizeText) {
  const row = (block) => element("tr", "",
    element("td", "address", element("span", `swatch ${block.role}`), hex(block.address)),
    element("td", "number", sizeText(block.size)),
    element("td", block.role === "gap" ? "muted" : "", block.buffer === "l1_small" && "L1_SMALL: ", ...block.words));
  return element("div", "blocks", element("table", "", ...blocks.map(row)));
}

function shortfall(op, { blocks, clash }) {
  if (!clash) return null;
  if (op.atLeast) return "Its scratch needs more than is free. TT-NN does not say how much more.";
  if (op.refused) return `The widest gap is ${bytes(clash.size)} too small for an allocation of ${bytes(op.refused)}.`;
  const hit = blocks.filter((block) => block.address < clash.address + clash.size).map((block) => block.role === "tensor" ? `"${block.name}"` : "its own tensors");
  const names = [...new Set(hit)];
  const victims = names.length ? `into ${names.slice(0, 3).join(", ")}${names.length > 3 ? " and others" : ""}` : "past the end of L1";
  return `Scratch grows up from the bottom of L1, and tensors are placed from the top. The scratch runs ${bytes(clash.size)} ${victims}.`;
}

function dramList(graph, op) {
  const live = [];
  graph.allocations.forEach((block, index) => {
    const held = block.made <= op.step && (block.freed === null || op.step < block.freed + block.scoped);
    if (held && block.buffer === "dram") live.push({ ...block, index });
  });
  const largest = live.sort((a, b) => b.size - a.size).slice(0, LISTED_IN_DRAM);
  const summary = `DRAM after it: ${graph.dram(op.dram)} in ${live.length} blocks${live.length > largest.length ? ", largest first" : ""}`;
  const list = blockList(largest.map((block) => ({ ...block, ...describe(graph, op, block.index) })), graph.dram);
  const details = element("details", "", element("summary", "", summary), list);
  details.open = Boolean($("op-body").querySelector("details[open]"));
  return details;
}

const figure = (label, text, over) => element("div", over ? "over" : "", element("span", "muted", label), element("strong", "", text));

function memoryFigures(graph, op) {
  if (!graph.hasMemory) return [];
  return [
    figure("Headroom", headroomText(op), op.headroom < 0),
    figure("Scratch", op.scratch === null ? "not measured" : bytes(op.scratch)),
    figure("L1 peak", bytes(op.l1Peak)),
    figure("DRAM peak", graph.dram(op.dramPeak)),
  ];
}

function accuracyFigures({ accuracy }, { score }) {
  if (!score) return [];
  return [
    figure(`PCC (${accuracy.values})`, score.pcc.toFixed(6), score.pcc < accuracy.limits.pcc),
    figure("Relative RMS", score.rms.toPrecision(3), score.rms > accuracy.limits.rms),
  ];
}

function memoryMaps(graph, op) {
  if (!graph.hasMemory) return [];
  const layout = l1Layout(graph, op);
  const trouble = shortfall(op, layout);
  const rows = [...layout.needs, ...layout.gaps, ...layout.blocks].sort((a, b) => a.address - b.address);
  return [
    element("h4", "", `L1 of one core, ${trouble ? "when it failed" : "at the op's tightest moment"}`),
    addressMap(layout),
    trouble && element("p", "shortfall", trouble),
    blockList(rows, bytes),
    dramList(graph, op),
  ];
}

function showOp(graph, op) {
  const where = [op.source, `line ${op.line} in @${op.function}`, `step ${op.step}`].filter(Boolean);
  const origin = graph.accuracy?.origins[op.step];
  $("op-title").replaceChildren(`${opName(op)} `, element("span", "muted", op.loc === "unknown" ? "" : op.loc));
  $("op-body").replaceChildren(element("div", "",
    element("p", "where", ...where.map((text) => element("span", "", text))),
    ...op.findings.map((finding) => element("p", finding.severity, `${finding.title} [${finding.kind}]`)),
    element("div", "figures", ...memoryFigures(graph, op), ...accuracyFigures(graph, op)),
    ...(origin ? [element("p", "muted", origin)] : []),
    ...memoryMaps(graph, op),
    element("pre", "ir", op.ir.includes(op.location) ? op.ir : `${op.ir}\n${op.location}`)));
}
