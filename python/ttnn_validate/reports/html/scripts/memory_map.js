"use strict";
// Draws the memory at one op: a map by address, and a list that says what each block is and how long it lives.

const LISTED_BLOCKS = 12;
const LEAST_NAMED_SHARE = 0.08;

// The memory that ran out comes first.
function memoryViews(graph, op) {
  if (!graph.hasMemory) return [];
  const l1 = l1Layout(graph, op);
  const l1Title = `L1 of one core, ${l1.trouble ? "when it failed" : "at the op's tightest moment"}`;
  const l1View = layoutView(graph, op, l1);
  if (!op.lacking || op.lacking === "l1") return [element("h4", "", l1Title), l1View, dramAfter(graph, op)];
  const title = `${op.lacking === "dram" ? "DRAM of one chip" : "L1_SMALL of one core"}, when it failed`;
  return [element("h4", "", title), layoutView(graph, op, refusalLayout(graph, op)), folded("l1-fold", l1Title, l1View)];
}

function layoutView(graph, op, layout) {
  const { memory, needs, gaps, blocks, trouble } = layout;
  // L1 holds few blocks, and their order matters. The others may hold thousands.
  const isL1 = memory === "l1";
  const listed = isL1 ? [...needs, ...gaps, ...blocks].sort((a, b) => a.address - b.address) : [...needs, ...largest(blocks)];
  return element("div", "",
    addressMap(graph, op, layout),
    trouble && element("p", "shortfall", trouble),
    blockList(graph, op, memory, listed),
    !isL1 && blocks.length > LISTED_BLOCKS && element("p", "muted", `These are the largest of ${counted(blocks.length, "block")}.`));
}

const largest = (blocks) => [...blocks].sort((a, b) => b.size - a.size).slice(0, LISTED_BLOCKS);

function dramAfter(graph, op) {
  const blocks = blocksAfter(graph, "dram", op.step);
  let summary = `DRAM after it: ${amount(graph, "dram", op.dram)} in ${counted(blocks.length, "block")}`;
  if (blocks.length > LISTED_BLOCKS) summary += ", largest first";
  return folded("dram-fold", summary, blockList(graph, op, "dram", largest(blocks)));
}

// It stays open from one op to the next.
function folded(id, summary, content) {
  const details = element("details", "", element("summary", "", summary), content);
  details.open = Boolean($(id)?.open);
  details.id = id;
  return details;
}

function addressMap(graph, op, { memory, base, edge, top, blocks, needs, clash }) {
  const placed = (className, { address, size }, name = "") => {
    const share = size / (top - base);
    const box = element("div", className, share > LEAST_NAMED_SHARE && name && element("span", "", name));
    box.style.left = `${(100 * (address - base)) / (top - base)}%`;
    box.style.width = `${100 * share}%`;
    box.title = `${name} ${hex(address)}, ${amount(graph, memory, size)}`;
    return box;
  };
  const needName = (need) => {
    if (need.role === "scratch") return `scratch ${scratchText(op)}`;
    return `wanted ${amount(graph, memory, need.size)}`;
  };
  const upper = element("div", "lane", ...blocks.map((block) => placed(`block ${block.role}`, block, blockName(graph, op, block))));
  const lower = element("div", "lane", ...needs.map((need) => placed(`block ${need.role}`, need, needName(need))));
  const ending = memory === "l1" ? `at ${hex(edge)}, then L1_SMALL` : `after ${amount(graph, memory, edge - base)}`;
  return element("div", "",
    element("div", "map", upper, lower, clash && placed("clash", clash), placed("edge", { address: edge, size: 0 })),
    element("div", "scale", element("span", "", hex(base)), element("span", "", `┊ ${MEMORY_NAMES[memory]} ends ${ending}`)));
}

function blockList(graph, op, memory, blocks) {
  const row = (block) => element("tr", "",
    element("td", "address", element("span", `swatch ${block.role}`), hex(block.address)),
    element("td", "number", block.role === "scratch" ? scratchText(op) : amount(graph, memory, block.size)),
    element("td", block.role === "gap" ? "muted" : "",
      memory === "l1" && block.buffer === "l1_small" && "L1_SMALL: ", ...blockWords(graph, op, block)));
  return element("div", "blocks", element("table", "", ...blocks.map(row)));
}

function blockName(graph, op, block) {
  if (block.role === "intermediate") return "its own";
  if (block.role === "kept") return "TT-NN";
  return block.made === op.step ? "its result" : shortName(graph.ops[block.made]);
}

// What a block is, as seen from one op.
function blockWords(graph, op, block) {
  if (block.role === "gap") return ["free"];
  if (block.role === "scratch") return [`scratch buffers of ${op.program || "the op"}`];
  if (block.role === "refused") return ["what it wanted, which fits in no gap, drawn at the widest"];
  if (block.role === "intermediate") return ["made and freed inside this op"];
  const maker = graph.ops[block.made];
  const made = stepLink(maker, shortName(maker));
  if (block.role === "kept") return ["kept by TT-NN since ", made];
  const isOperand = op.operands.some((index) => graph.allocations[index] === block);
  const origin = maker === op ? ["its result"] : [made, ` (${opName(maker)}, line ${maker.line})`, isOperand && ", an operand"];
  return [...origin, ", ", ...lifetime(graph, block), element("div", "muted", block.tensor)];
}

// In the words of a finding's notes. "Until line 16" always means that line 16 frees it.
function lifetime(graph, block) {
  const lineLink = (op) => stepLink(op, `line ${op.line}`);
  if (block.freed !== null && !block.scoped) return ["until ", lineLink(graph.ops[block.freed])];
  const lastUser = graph.ops[block.lastUse];
  const until = block.scoped ? "until its function returns" : "until the run ends";
  // The end of a recorded script is a return that has no line.
  if (!lastUser?.line) return [until];
  if (lastUser.op === "func.return") return ["until the function returns it"];
  return [`${until}; it is last used on `, lineLink(lastUser)];
}
