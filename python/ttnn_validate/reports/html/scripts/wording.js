"use strict";
// Figures and ops in words. Sizes are spelled exactly as by `size` in model/wording.py, and a test holds them to it.

const KIB = 2 ** 10, MIB = 2 ** 20, GIB = 2 ** 30;
const MEMORY_NAMES = { l1: "L1", l1_small: "L1_SMALL", dram: "DRAM" };

// Python rounds a half to the even digit: 762.5 KiB is 762 KiB.
const NUMBER_FORMATS = [0, 1, 2].map((digits) => new Intl.NumberFormat("en-US", {
  minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven",
}));
const fixed = (value, digits) => NUMBER_FORMATS[digits].format(value);

function bytes(count) {
  if (count < KIB) return `${fixed(count, 0)} B`;
  if (count < 10 * KIB) return `${fixed(count / KIB, 1)} KiB`;
  if (count < 4 * MIB) return `${fixed(count / KIB, 0)} KiB`;
  if (count < GIB) return `${fixed(count / MIB, 1)} MiB`;
  return `${fixed(count / GIB, 2)} GiB`;
}

// The data counts bytes per bank. L1 is shown per core, and DRAM over all the banks of one chip.
const bankCount = (graph, memory) => (memory === "dram" ? graph.regions.dram.banks : 1);
const amount = (graph, memory, perBank) => bytes(perBank * bankCount(graph, memory));

const counted = (count, noun) => `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
const hex = (address) => `0x${address.toString(16).padStart(6, "0")}`;

// TT-NN refuses some ops without saying how much L1 they wanted. Their figures are lower bounds.
const bounded = (op, size) => (op.atLeast ? `over ${bytes(size)}` : bytes(size));
const scratchText = (op) => (op.scratch === null ? "not measured" : bounded(op, op.scratch));

function headroomText(op) {
  if (op.headroom === null) return "not measured";
  if (op.atLeast) return "short";
  return op.headroom < 0 ? `${bytes(-op.headroom)} short` : bytes(op.headroom);
}

const opName = (op) => (op.op === "func.func" ? "argument" : op.op);
const locationName = (op) => (op.loc === "unknown" ? "" : op.loc);
const shortName = (op) => locationName(op) || `line ${op.line}`;
