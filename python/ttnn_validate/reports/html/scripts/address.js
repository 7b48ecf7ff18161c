"use strict";
// The address says what is shown, as #graph=2&step=12, so that a link can name an op and Back returns to the last one.

// Each is null if the address does not give it.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (name) => (/^\d+$/.test(fields.get(name)) ? Number(fields.get(name)) : null);
  return { graph: number("graph"), step: number("step") };
}

// A walk by keyboard over many ops is one entry of the history.
function writeAddress({ graph, step }, byKey) {
  const hash = graph === null ? `#step=${step}` : `#graph=${graph}&step=${step}`;
  if (hash === location.hash) return;
  if (byKey && history.state?.byKey) history.replaceState({ byKey }, "", hash);
  else history.pushState({ byKey }, "", hash);
}
