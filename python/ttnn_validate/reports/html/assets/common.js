"use strict";
// Users' text reaches the page only as text nodes, and never reaches the chart library, which reads markup.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

const FORMATS = [0, 1, 2].map((digits) => new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
const fixed = (value, digits) => FORMATS[digits].format(value);

// As the terminal prints sizes.
function bytes(count) {
  if (count < 2 ** 10) return `${fixed(count, 0)} B`;
  if (count < 2 ** 22) return `${fixed(count / 2 ** 10, count < 10 * 2 ** 10 ? 1 : 0)} KiB`;
  return count < 2 ** 30 ? `${fixed(count / 2 ** 20, 1)} MiB` : `${fixed(count / 2 ** 30, 2)} GiB`;
}

function headroomText(op) {
  if (op.headroom === null) return "not measured";
  if (op.atLeast) return "short";
  return op.headroom < 0 ? `${bytes(-op.headroom)} short` : bytes(op.headroom);
}

const opName = (op) => (op.op === "func.func" ? "argument" : op.op);
const isBookkeeping = (op) => op.op === "func.func" || op.op === "ttnn.deallocate";

// The steps, each with its findings and with its row of every analysis that ran.
function readGraph(json) {
  const records = ({ keys, rows }) => rows.map((row) => Object.fromEntries(keys.map((key, i) => [key, row[i]])));
  const { steps, findings, memory, accuracy, tables } = JSON.parse(json);
  const ops = records(steps).map((op, step) => Object.assign(op, { step, findings: [], severity: "" }));
  for (const finding of findings) {
    for (const step of finding.steps) {
      ops[step].findings.push(finding);
      if (ops[step].severity !== "error") ops[step].severity = finding.severity;
    }
  }
  const scores = accuracy ? records(accuracy.ops).filter((score) => ops[score.step]) : [];
  for (const score of scores) ops[score.step].score = score;
  const graph = { ops, accuracy, scores, tables, hasMemory: Boolean(memory) };
  if (!memory) return graph;
  for (const row of records(memory.ops)) Object.assign(ops[row.step], row);
  const dram = (perBank) => bytes(perBank * memory.regions.dram.banks);
  return { ...graph, dram, regions: memory.regions, tightest: memory.tightest, allocations: records(memory.allocations) };
}
