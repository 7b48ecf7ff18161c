"use strict";
// Shows what the address names: the overview, or a graph and one of its ops. This script starts the page.

class Page {
  constructor() {
    this.sections = [...document.querySelectorAll(".graph")];
    this.overview = $("overview") && new Overview();
    this.explorer = null;
    // The number of the graph that is shown, or null for the overview.
    this.shown = undefined;
    this.heldKeyStep = null;

    document.querySelectorAll(".sortable").forEach(makeSortable);
    document.addEventListener("click", (event) => this.click(event));
    document.addEventListener("keyup", () => this.releaseKey());
    window.addEventListener("hashchange", () => this.follow());
  }

  async follow() {
    const number = this.graphInAddress();
    if (number !== this.shown) {
      this.showSection(number);
      await this.showOps(number);
    }
    // The address may have changed while the graph was read.
    if (this.explorer?.graph) this.explorer.showStep(readAddress().step);
  }

  graphInAddress() {
    if (!this.overview) return 0;
    const { graph, step } = readAddress();
    if (this.sections[graph]) return graph;
    // A step alone is one of the worst graph's.
    return graph === null && step !== null && this.sections.length ? Number($("overview").dataset.worst) : null;
  }

  showSection(number) {
    const previous = this.shown;
    this.shown = number;
    this.explorer?.hide();
    $("trouble").hidden = true;
    if (!this.overview) return;
    $("overview").hidden = number !== null;
    if (this.sections[previous]) this.sections[previous].hidden = true;
    if (number !== null) {
      this.sections[number].hidden = false;
      this.sections[number].querySelector("h1").focus({ preventScroll: true });
      window.scrollTo(0, 0);
    } else if (previous !== undefined) {
      this.overview.focusOn(previous);
    }
  }

  async showOps(number) {
    const script = this.sections[number]?.querySelector("script");
    if (!script) return;
    try {
      const graph = await readGraph(script);
      if (number !== this.shown) return;
      this.explorer ??= new Explorer((step, keyEvent) => this.record(step, keyEvent));
      this.explorer.show(graph);
    } catch (error) {
      $("trouble").textContent = `The ops of this graph cannot be shown: ${error.message}`;
      $("trouble").hidden = false;
      throw error;
    }
  }

  // Browsers limit how often the address may change, so a key that is held down changes it only when it is let go.
  record(step, keyEvent) {
    this.heldKeyStep = keyEvent?.repeat ? step : null;
    if (this.heldKeyStep === null) writeAddress({ graph: this.overview ? this.shown : null, step }, Boolean(keyEvent));
  }

  releaseKey() {
    if (this.heldKeyStep !== null && this.explorer.graph) this.record(this.heldKeyStep, { repeat: false });
  }

  click({ target }) {
    const link = target.closest("[data-step]");
    if (!link) return;
    const isInTable = Boolean(link.closest("#ops"));
    this.explorer?.choose(Number(link.dataset.step));
    if (isInTable) return;
    $("inspector").focus({ preventScroll: true });
    $("inspector").scrollIntoView({ block: "nearest" });
  }
}

new Page().follow();
