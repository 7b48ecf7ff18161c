"use strict";
// Reads what data.py wrote of one graph, and gives each op its findings and its row of every analysis that ran.

const isBookkeeping = (op) => op.op === "func.func" || op.op === "ttnn.deallocate";

// The keys under which an op has its figures for each kind of memory.
const MEMORY_KEYS = {
  l1: { held: "l1", peak: "l1Peak" },
  l1_small: { held: "small", peak: "smallPeak" },
  dram: { held: "dram", peak: "dramPeak" },
};

async function readGraph(script) {
  const isPacked = script.type === "application/zlib";
  const data = JSON.parse(isPacked ? await unpack(script.textContent) : script.textContent);
  const ops = records(data.steps);
  ops.forEach((op, step) => {
    Object.assign(op, { step, findings: [], severity: "", lacking: null, points: [], changes: data.changes[step] ?? [] });
  });
  addFindings(ops, data.findings);
  const points = records(data.points).filter((point) => ops[point.step]);
  addPoints(ops, points);

  const { file, opening, accuracy, tables, memory } = data;
  const graph = { file, opening, accuracy, tables, ops, points, hasMemory: Boolean(memory) };
  if (memory) {
    for (const row of records(memory.ops)) Object.assign(ops[row.step], row);
    graph.regions = memory.regions;
    graph.allocations = records(memory.allocations);
    noteLastUses(graph);
  }
  return graph;
}

function unpack(base64) {
  const characters = atob(base64);
  const packed = new Uint8Array(characters.length);
  for (let i = 0; i < packed.length; i++) packed[i] = characters.charCodeAt(i);
  return new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).text();
}

function records({ keys, rows }) {
  return rows.map((row) => Object.fromEntries(keys.map((key, i) => [key, row[i]])));
}

// Errors come first in `findings`, so an op's first finding is its worst. `lacking` is the memory that ran out.
function addFindings(ops, findings) {
  for (const finding of findings) {
    for (const step of finding.steps) {
      ops[step].findings.push(finding);
      ops[step].severity ||= finding.severity;
      ops[step].lacking ??= finding.lacking;
    }
  }
}

// An op's `score` is the worst of its points.
function addPoints(ops, points) {
  for (const point of points) {
    const op = ops[point.step];
    op.points.push(point);
    if (!op.score || point.pcc < op.score.pcc) op.score = point;
  }
}

function noteLastUses({ ops, allocations }) {
  for (const op of ops) {
    for (const index of op.operands) allocations[index].lastUse = op.step;
  }
}

// The blocks of one memory that are allocated once a step is done. One that is `scoped` outlasts the step that frees it.
function blocksAfter(graph, memory, step) {
  return graph.allocations.filter((block) => {
    if (block.buffer !== memory || block.made > step) return false;
    return block.freed === null || step < block.freed || (block.scoped && step === block.freed);
  });
}
