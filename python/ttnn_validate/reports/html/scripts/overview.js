"use strict";
// Narrows the overview's table of graphs: by words, and by a button whose `data-only` is one of a row's `data-tags`.

class Overview {
  constructor() {
    this.body = $("graphs").tBodies[0];
    this.buttons = [...$("overview").querySelectorAll("[data-only]")];
    this.only = null;
    for (const button of this.buttons) {
      button.addEventListener("click", () => this.showOnly(button.dataset.only === this.only ? null : button.dataset.only));
    }
    $("all-graphs").addEventListener("click", () => {
      $("graph-search").value = "";
      this.showOnly(null);
    });
    $("graph-search").addEventListener("input", () => this.filter());
    $("graph-search").addEventListener("keydown", (event) => this.keyInSearch(event));
    this.body.addEventListener("keydown", (event) => this.keyInTable(event));
    this.body.addEventListener("click", (event) => this.click(event));
    this.filter();
  }

  showOnly(tag) {
    this.only = tag;
    for (const button of this.buttons) button.ariaPressed = button.dataset.only === tag;
    this.filter();
  }

  filter() {
    const words = $("graph-search").value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of this.body.rows) {
      const text = `${row.textContent} ${row.querySelector("a").title} ${row.dataset.tags}`.toLowerCase();
      const hasTag = this.only === null || row.dataset.tags.split(" ").includes(this.only);
      row.hidden = !hasTag || !words.every((word) => text.includes(word));
    }
    $("graph-count").textContent = `${fixed(this.links().length, 0)} of ${counted(this.body.rows.length, "graph")}`;
    $("all-graphs").hidden = this.only === null && !words.length;
  }

  links() {
    return [...this.body.querySelectorAll("tr:not([hidden]) a")];
  }

  focusOn(graphNumber) {
    this.body.querySelector(`[data-graph="${graphNumber}"] a`).focus();
  }

  // The whole row is a link, unless the click has selected some of its text.
  click({ target }) {
    if (!target.closest("a") && getSelection().isCollapsed) target.closest("tr")?.querySelector("a").click();
  }

  keyInSearch(event) {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const [first] = this.links();
    if (event.key === "Enter") first?.click();
    else first?.focus();
  }

  keyInTable(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction || hasModifier(event)) return;
    event.preventDefault();
    const links = this.links();
    (links[links.indexOf(event.target) + direction] ?? (direction < 0 ? $("graph-search") : event.target)).focus();
  }
}
