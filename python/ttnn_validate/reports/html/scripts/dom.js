"use strict";
// Making elements. Users' text reaches the page only as text nodes, and never reaches the chart library, which reads markup.

const $ = (id) => document.getElementById(id);

// Children that are null, false or empty are left out, so that a caller can write `condition && child`.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null && child !== false && child !== ""));
  return node;
}

// page.js answers a click on anything that has `data-step`.
function stepLink(op, text) {
  const link = element("button", "link", text);
  link.dataset.step = op.step;
  return link;
}

function figure(label, text, isAlarming = false) {
  return element("div", isAlarming ? "over" : "", element("span", "muted", label), element("strong", "", text));
}

// For sorting. What has no value comes last in either direction.
function compareValues(a, b, direction) {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  if (a === b) return 0;
  return a > b ? direction : -direction;
}

const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
