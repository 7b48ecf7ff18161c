"use strict";
// The table of ops, which can be searched, sorted, and walked by keyboard. Only the rows in view are in the document.

const ROW_HEIGHT = 26, ROWS_IN_DOCUMENT = 24, ROWS_IN_PAGE = 16;
const SCROLLBAR_WIDTH = 16;
const ROWS_MOVED_BY = { ArrowDown: 1, ArrowUp: -1, PageDown: ROWS_IN_PAGE, PageUp: -ROWS_IN_PAGE, End: Infinity, Home: -Infinity };

class OpTable {
  // `chooseByKey(step, event)` is called when a key moves to another row.
  constructor(chooseByKey) {
    this.chooseByKey = chooseByKey;
    $("ops").addEventListener("scroll", () => this.draw());
    $("ops").addEventListener("keydown", (event) => this.keyInTable(event));
    $("search").addEventListener("keydown", (event) => this.keyInSearch(event));
    for (const id of ["search", "all-steps"]) $(id).addEventListener("input", () => this.filter());
    window.addEventListener("resize", () => {
      this.fitColumns();
      this.draw();
    });
  }

  show(graph) {
    this.graph = graph;
    this.allColumns = columnsOf(graph);
    this.sorted = null;
    this.direction = 1;
    $("search").value = "";
    for (const column of this.allColumns) {
      column.heading = element("button", column.isNumeric ? "number" : "", column.title);
      column.heading.role = "columnheader";
      column.heading.addEventListener("click", () => this.sortBy(column));
    }
    this.fitColumns();
    this.filter();
  }

  fitColumns() {
    this.columns = columnsThatFit(this.allColumns, $("ops").offsetWidth - SCROLLBAR_WIDTH);
    $("ops").style.setProperty("--columns", this.columns.map(gridTrack).join(" "));
    $("ops").style.setProperty("--least-width", `${totalWidth(this.columns)}px`);
    $("ops-head").replaceChildren(...this.columns.map((column) => column.heading));
  }

  sortBy(column) {
    this.direction = column === this.sorted ? -this.direction : 1;
    this.sorted?.heading.removeAttribute("aria-sort");
    this.sorted = column;
    column.heading.ariaSort = this.direction > 0 ? "ascending" : "descending";
    this.filter();
  }

  filter() {
    this.rows = this.wantedOps();
    if (this.sorted) this.rows.sort((a, b) => compareValues(this.sorted.value(a), this.sorted.value(b), this.direction));
    $("count").textContent = `${fixed(this.rows.length, 0)} of ${counted(this.graph.ops.length, "step")}`;
    $("ops").ariaRowCount = this.rows.length + 1;
    $("ops-rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    $("ops").scrollTop = 0;
    this.draw();
  }

  // A search also gives arguments and deallocations, if it names their line or finds nothing else.
  wantedOps() {
    if (!$("search").value.trim()) return this.graph.ops.filter(isListed);
    const { exact, loose } = searchOps(this.graph, $("search").value);
    const found = [...exact, ...loose.filter(isListed)];
    return found.length ? found : loose;
  }

  choose(op) {
    this.chosen = op;
    const top = this.rows.indexOf(op) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = $("ops");
    // The heading takes one row of the height.
    const isOutOfView = top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_HEIGHT;
    if (top >= 0 && isOutOfView) $("ops").scrollTop = top - clientHeight / 2;
    this.draw();
  }

  // The op's panel above changes its height from op to op. The table must not jump away from someone who is using it.
  keepInPlace(change) {
    const isInUse = $("ops").parentElement.contains(document.activeElement);
    const top = () => (isInUse ? $("ops").getBoundingClientRect().top : 0);
    const before = top();
    change();
    if (isInUse) window.scrollBy(0, top() - before);
  }

  keyInTable(event) {
    if (hasModifier(event)) return;
    if (event.key in ROWS_MOVED_BY) this.moveBy(ROWS_MOVED_BY[event.key], event);
    else if (event.key === "Enter" && event.target === $("ops")) $("inspector").focus();
  }

  // Enter takes the first result, and then each next one.
  keyInSearch(event) {
    if (hasModifier(event) || event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") this.moveBy(ROWS_MOVED_BY[event.key], event);
    if (event.key !== "Enter" || !this.rows.length) return;
    const isRepeated = this.enteredQuery === $("search").value;
    const next = isRepeated ? (this.rows.indexOf(this.chosen) + 1) % this.rows.length : 0;
    this.enteredQuery = $("search").value;
    this.chooseByKey(this.rows[next].step, event);
  }

  moveBy(rowCount, event) {
    event.preventDefault();
    if (!this.rows.length) return;
    const position = Math.min(Math.max(this.rows.indexOf(this.chosen) + rowCount, 0), this.rows.length - 1);
    this.chooseByKey(this.rows[position].step, event);
  }

  draw() {
    const first = Math.floor($("ops").scrollTop / ROW_HEIGHT);
    const inView = this.rows.slice(first, first + ROWS_IN_DOCUMENT);
    $("ops-rows").replaceChildren(...inView.map((op, offset) => this.row(op, first + offset)));
    $("ops").setAttribute("aria-activedescendant", inView.includes(this.chosen) ? `step-${this.chosen.step}` : "");
  }

  row(op, position) {
    const cells = this.columns.map((column) => {
      const text = String(column.text(op) ?? "");
      const cell = element("span", column.isNumeric ? "number" : "", text);
      cell.role = "gridcell";
      // Any text may be too long for its column.
      if (text) cell.title = column.tooltip?.(op) ?? text;
      return cell;
    });
    const row = element("div", op.severity, ...cells);
    Object.assign(row, { id: `step-${op.step}`, role: "row", ariaSelected: op === this.chosen, ariaRowIndex: position + 2 });
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.dataset.step = op.step;
    return row;
  }
}

const isListed = (op) => $("all-steps").checked || Boolean(op.severity) || !isBookkeeping(op);
