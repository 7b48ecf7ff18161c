"use strict";
// The charts, the op's panel and the table of one graph, which all show the same chosen op.

class Explorer {
  // `onChoice(step, keyEvent)` is told of each op that the user chooses. There is a `keyEvent` if a key chose it.
  constructor(onChoice) {
    this.onChoice = onChoice;
    this.charts = new Charts();
    this.pointer = new ChartPointer(this.charts, (step) => this.choose(step));
    this.table = new OpTable((step, event) => this.choose(step, event));
    $("previous").addEventListener("click", () => this.move(-1));
    $("next").addEventListener("click", () => this.move(1));
    document.addEventListener("keydown", (event) => this.key(event));
  }

  show(graph) {
    this.graph = graph;
    $("explorer").hidden = false;
    $("inspector").classList.toggle("wide", !hasCharts(graph));
    this.table.show(graph);
    this.charts.show(graph);
  }

  hide() {
    this.graph = null;
    this.pointer.cancelClick();
    $("explorer").hidden = true;
  }

  // If the graph has no such step, it is the op that the graph opens on.
  showStep(step) {
    this.pointer.cancelClick();
    this.op = this.graph.ops[step] ?? this.graph.ops[this.graph.opening];
    this.table.keepInPlace(() => showOp(this.graph, this.op));
    this.table.choose(this.op);
    this.charts.choose(this.op.step);
  }

  choose(step, keyEvent = null) {
    if (!this.graph?.ops[step]) return;
    this.showStep(step);
    this.onChoice(step, keyEvent);
  }

  move(direction, keyEvent = null) {
    let step = this.op.step + direction;
    while (this.graph.ops[step] && !isListed(this.graph.ops[step])) step += direction;
    this.choose(step, keyEvent);
  }

  key(event) {
    if (!this.graph || event.target === $("search")) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction && !hasModifier(event)) this.move(direction, event);
    // On many keyboards a slash takes Shift.
    if (event.key === "/" && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      $("search").select();
      $("search").focus();
    }
  }
}
