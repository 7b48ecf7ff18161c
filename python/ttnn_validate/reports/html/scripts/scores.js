"use strict";
// The accuracy of one op in words: its scores, the golden that each is against, and where its values came from.

function valueOrigin({ accuracy }, point) {
  if (point.isExact) return "Both values are computed in exact arithmetic, so rounding plays no part.";
  return accuracy.origins[point.step] ?? accuracy.usualOrigin;
}

function scoreViews(graph, op) {
  if (!graph.accuracy) return [];
  if (op.points.length) return op.points.map((point) => pointView(graph, op, point));
  const origin = graph.accuracy.origins[op.step];
  const isBlamed = graph.accuracy.blamed.includes(op.step);
  return [
    isBlamed && element("p", "muted", "It is blamed for the mismatch, but has no golden of its own to be scored against."),
    origin && element("p", "muted", origin),
  ];
}

function pointView(graph, op, point) {
  return element("div", "score",
    element("h4", "", `Against ${point.against}`),
    element("div", "figures",
      figure("PCC", point.pccText, !point.passed),
      figure("Relative RMS", point.rmsText, !point.passed),
      !point.isExact && figure("Its own relative RMS", point.ownRmsText)),
    point.remark && element("p", "muted", point.remark),
    element("p", "muted", valueOrigin(graph, point)),
    blameRemark(graph, op, point));
}

// A score may be bad at an innocent op, and good at one whose operands are already wrong.
function blameRemark(graph, op, point) {
  const { blamed, hasReference } = graph.accuracy;
  const culprit = graph.ops[blamed.findLast((step) => step < op.step)];
  if (!culprit || blamed.includes(op.step)) return null;
  const link = stepLink(culprit, shortName(culprit));
  if (!point.passed) return element("p", "blame", "This op is not blamed. The nearest before it that is blamed is ", link, ".");
  if (!hasReference || point.golden !== "exact") return null;
  return element("p", "blame", "This golden shows only rounding. It repeats any mistake in the graph, and ", link, " is blamed earlier.");
}
