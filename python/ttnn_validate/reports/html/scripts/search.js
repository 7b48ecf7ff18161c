"use strict";
// Finds ops by anything that the page prints of them.

// `exact` are the ops on a line or at a step that the query names. `loose` are the others that have all its words.
function searchOps(graph, query) {
  const words = query.toLowerCase().trim();
  const isNamed = positionTest(words);
  const patterns = words.split(/\s+/).map(patternFor);
  // "line 13" and "step 7" can mean nothing else, but "13" may also be part of a name or of a shape.
  const isOnlyAPosition = /^(line|step) +\d+$/.test(words);
  const exact = [], loose = [];
  for (const op of graph.ops) {
    if (isNamed(op)) exact.push(op);
    else if (!isOnlyAPosition && patterns.every((pattern) => pattern.test(searchText(graph, op)))) loose.push(op);
  }
  return { exact, loose };
}

function positionTest(words) {
  const found = /^(?:(line|step) +|:)?(\d+)$/.exec(words);
  if (!found) return () => false;
  const number = Number(found[2]);
  if (found[1] === "step") return (op) => op.step === number;
  return (op) => op.line === number || op.sourceLine === number;
}

// A number is matched whole, so that "model.py:42" does not find line 420, nor "32" a size of 320.
function patternFor(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const before = /^\d/.test(word) ? "(?<!\\d)" : "";
  const after = /\d$/.test(word) ? "(?!\\d)" : "";
  return new RegExp(before + literal + after);
}

function searchText(graph, op) {
  op.searchText ??= [
    opName(op), op.loc, op.location, op.source, `${graph.file}:${op.line}`, `@${op.function}`, op.ir, op.program,
    ...op.findings.flatMap((finding) => [finding.severity, finding.kind, finding.title]),
    ...op.changes.flatMap((change) => ["changed", change.what, change.old, change.new]),
    ...graph.tables.flatMap((table) => table.byStep[op.step] ?? []),
  ].join(" ").toLowerCase();
  return op.searchText;
}
