"use strict";
// The pointer over the charts: a click chooses an op, a drag zooms in, and a double-click zooms out.

const LEAST_DRAG_PIXELS = 6;
const REACH_PIXELS = 4;
const DOUBLE_CLICK_MILLISECONDS = 300;

class ChartPointer {
  constructor(charts, chooseStep) {
    this.charts = charts;
    this.chooseStep = chooseStep;
    this.dragStart = null;
    const plot = $("plot-area");
    plot.addEventListener("pointerdown", (event) => this.press(event));
    plot.addEventListener("pointermove", (event) => this.move(event));
    plot.addEventListener("pointerup", (event) => this.release(event));
    plot.addEventListener("pointercancel", () => this.endDrag());
    plot.addEventListener("pointerleave", () => charts.showReadout(null));
    plot.addEventListener("click", (event) => this.click(event));
    plot.addEventListener("dblclick", () => this.doubleClick());
  }

  press(event) {
    if (event.button !== 0) return;
    this.dragStart = event.clientX;
    this.hasDragged = false;
    $("plot-area").setPointerCapture(event.pointerId);
  }

  move(event) {
    this.charts.showReadout(this.opAt(event));
    if (this.dragStart === null) return;
    this.hasDragged ||= Math.abs(event.clientX - this.dragStart) >= LEAST_DRAG_PIXELS;
    const [from, to] = this.draggedShares(event);
    $("dragged").hidden = !this.hasDragged;
    $("dragged").style.left = `${100 * from}%`;
    $("dragged").style.width = `${100 * (to - from)}%`;
  }

  release(event) {
    if (this.dragStart !== null && this.hasDragged) {
      const [from, to] = this.draggedShares(event);
      this.charts.zoom(this.charts.stepAt(from), this.charts.stepAt(to));
    }
    this.endDrag();
  }

  endDrag() {
    this.dragStart = null;
    $("dragged").hidden = true;
  }

  // A click waits to see whether it is the first half of a double-click.
  click(event) {
    this.cancelClick();
    if (event.detail > 1) return;
    this.chosenBefore = this.charts.chosen;
    if (this.hasDragged) return;
    const { step } = this.opAt(event);
    this.pendingClick = setTimeout(() => this.chooseStep(step), DOUBLE_CLICK_MILLISECONDS);
  }

  cancelClick() {
    clearTimeout(this.pendingClick);
  }

  doubleClick() {
    if (this.hasDragged) return;
    // The first half of a slow one has already chosen an op.
    if (this.charts.chosen !== this.chosenBefore) this.chooseStep(this.chosenBefore);
    this.charts.zoomOut();
  }

  shareAt(x) {
    const box = $("plot-area").getBoundingClientRect();
    return Math.min(Math.max((x - box.left) / box.width, 0), 1);
  }

  draggedShares(event) {
    return [this.shareAt(this.dragStart), this.shareAt(event.clientX)].sort((a, b) => a - b);
  }

  // Where ops are too narrow to aim at, it is the one near the pointer that stands out in the panel under it.
  opAt({ clientX, clientY }) {
    const { charts } = this;
    const box = $("plot-area").getBoundingClientRect();
    const stepAt = (x) => charts.stepAt(this.shareAt(x));
    const under = charts.graph.ops[stepAt(clientX)];
    if (box.width / charts.count >= 2 * REACH_PIXELS) return under;

    const position = Math.floor(((clientY - box.top) / box.height) * charts.panels.length);
    const panel = charts.panels[Math.min(Math.max(position, 0), charts.panels.length - 1)];
    const near = charts.graph.ops.slice(stepAt(clientX - REACH_PIXELS), stepAt(clientX + REACH_PIXELS) + 1);
    const marked = near.filter((op) => panel.marked.includes(op));
    const errors = marked.filter((op) => op.severity === "error");
    const candidates = [errors, marked, near].find((ops) => ops.length > 0);
    const distance = (op) => Math.abs(op.step - under.step);
    // Of equals, the nearest wins.
    candidates.sort((a, b) => distance(a) - distance(b));
    return candidates.reduce((best, op) => (panel.prominence(op) > panel.prominence(best) ? op : best));
  }
}
