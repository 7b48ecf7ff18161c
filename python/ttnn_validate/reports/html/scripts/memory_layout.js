"use strict";
// Works out what lay where in one memory at one op, and what did not fit. memory_map.js draws it.
//
// A layout has the `blocks` that were allocated, the `gaps` between them, the op's `needs` (its scratch, or a request that
// was refused), the `clash` (the part of a need for which there was no room), and the `trouble` in words.

const NO_FIGURES = "It was refused for want of this memory. TT-NN does not say how much it wanted.";

function gapsBetween(blocks, from, to) {
  const gaps = [];
  let end = from;
  for (const block of [...blocks, { address: to, size: 0 }]) {
    if (block.address > end) gaps.push({ role: "gap", address: end, size: block.address - end });
    end = Math.max(end, block.address + block.size);
  }
  return gaps;
}

function widestGap(gaps, base) {
  return gaps.reduce((widest, gap) => (gap.size > widest.size ? gap : widest), { address: base, size: 0 });
}

const endOf = (block) => block.address + block.size;
const lastBytes = (need, size) => ({ address: endOf(need) - size, size });
const gapTooSmall = (lack, wanted) => `The widest gap is ${lack} too small for an allocation of ${wanted}.`;

// L1 at the op's tightest moment. L1_SMALL lies above it, and is drawn with it.
function l1Layout(graph, op) {
  const { base, capacity } = graph.regions.l1, small = graph.regions.l1_small;
  const blocks = op.map.map((index) => graph.allocations[index]);
  const gaps = gapsBetween(blocks.filter((block) => block.buffer === "l1"), base + (op.scratch ?? 0), base + capacity);
  const needs = [];
  if (op.scratch) needs.push({ role: "scratch", address: base, size: op.scratch });
  if (op.refused) needs.push({ role: "refused", address: widestGap(gaps, base).address, size: op.refused });
  const clash = op.headroom < 0 && needs.length > 0 ? lastBytes(needs.at(-1), -op.headroom) : null;
  const top = Math.max(base + capacity, small.base + small.capacity, ...needs.map(endOf));
  const layout = { memory: "l1", base, edge: base + capacity, top, blocks, gaps, needs, clash };
  return { ...layout, trouble: l1Trouble(graph, op, layout) };
}

function l1Trouble(graph, op, { blocks, clash, edge }) {
  if (!clash) return op.lacking === "l1" ? NO_FIGURES : null;
  if (op.atLeast) return "Its scratch needs more than is free. TT-NN does not say how much more.";
  if (op.refused) return gapTooSmall(bytes(clash.size), bytes(op.refused));
  const hit = blocks.filter((block) => block.buffer === "l1" && block.address < endOf(clash));
  const nameOf = (block) => (block.role === "tensor" ? `"${blockName(graph, op, block)}"` : "its own tensors");
  const names = [...new Set(hit.map(nameOf))];
  let where = clash.address > edge ? "past the end of L1 and L1_SMALL together" : "past the end of L1";
  if (names.length) where = `into ${names.slice(0, 3).join(", ")}${names.length > 3 ? " and others" : ""}`;
  return `Scratch grows up from the bottom of L1, and tensors are placed from the top. The scratch runs ${bytes(clash.size)} ${where}.`;
}

// DRAM or L1_SMALL as the op found it, with what the op then asked for in vain.
function refusalLayout(graph, op) {
  const memory = op.lacking;
  const { base, capacity } = graph.regions[memory];
  const blocks = blocksAfter(graph, memory, op.step - 1).filter((block) => !(block.scoped && block.freed < op.step));
  blocks.sort((a, b) => a.address - b.address);
  const gaps = gapsBetween(blocks, base, base + capacity);
  const layout = { memory, base, edge: base + capacity, top: base + capacity, blocks, gaps, needs: [], clash: null };

  // The op's peak counts the refused request, and any intermediates that it had made by then.
  const peak = op[MEMORY_KEYS[memory].peak];
  const wanted = peak - blocks.reduce((sum, block) => sum + block.size, 0);
  const widest = widestGap(gaps, base);
  if (wanted <= widest.size) return { ...layout, trouble: NO_FIGURES };
  const need = { role: "refused", address: widest.address, size: wanted };
  const inWords = (size) => amount(graph, memory, size);
  const isOwn = (block) => block.buffer === memory && block.made === op.step && block.role === "intermediate";
  let trouble = gapTooSmall(inWords(wanted - widest.size), inWords(wanted));
  if (graph.allocations.some(isOwn)) {
    trouble = `With its own intermediates the op wanted ${inWords(wanted)} in all, and the widest gap is ${inWords(widest.size)}.`;
  }
  return { ...layout, top: Math.max(layout.top, endOf(need)), needs: [need], clash: lastBytes(need, wanted - widest.size), trouble };
}
