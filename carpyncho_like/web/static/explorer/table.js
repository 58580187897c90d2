// The table of the selected stars. Only the rows in view exist; two empty rows stand for the rest.
"use strict";

Explorer.on("open", () => {
  const ROW_PX = 28; // As in explorer.css.
  const ROWS_DRAWN = 40;
  const ROWS_ABOVE_VIEW = 10;
  const WIDTHS_PX = { name: 150, source_id: 150, vs_id: 205, other_names: 260, note: 220, var_type: 125, tile: 75 };
  const LEAST_WIDTH_PX = 92;
  const HEADING_LETTER_PX = 7.5;
  const HEADING_MARGIN_PX = 32;
  const frame = Dom.byId("table-frame");
  const table = Dom.byId("table");
  const columnBoxes = new Map();
  let columns = [];
  let firstDrawn = 0;
  let markedStar = null;
  let drawnView = null;
  let drawing = null;

  function wantedNames() {
    const { columns: listed, filters, sort } = Explorer.state;
    return [...new Set(["name", ...Address.namesIn(listed), ...Object.keys(filters), Sorting.parse(sort).name])];
  }

  function sortBy(name) {
    Explorer.go({ sort: Explorer.state.sort === name ? `-${name}` : name });
  }

  function widthPx(column) {
    const headingPx = Words.withUnit(column).length * HEADING_LETTER_PX + HEADING_MARGIN_PX;
    return WIDTHS_PX[column.name] ?? Math.max(LEAST_WIDTH_PX, headingPx);
  }

  function heading(column) {
    const button = Dom.make("button", { type: "button", title: column.description }, Words.withUnit(column));
    button.onclick = () => sortBy(column.name);
    const cell = Dom.make("th", { scope: "col", className: column.kind }, button);
    cell.style.width = `${widthPx(column)}px`;
    return cell;
  }

  function cell(column, row) {
    const value = Catalogue.valueAt(column.name, row);
    let content = Words.cell(column, value);
    if (column.name === "name") {
      const href = Address.hashOf({ ...Explorer.state, star: Catalogue.idAt(row), period: null });
      content = Dom.make("a", { href }, content);
    }
    return Dom.make("td", { className: column.kind, title: value ?? "" }, content);
  }

  function line(row, index) {
    const element = Dom.make("tr", { ariaRowIndex: index + 2 }, ...columns.map((column) => cell(column, row)));
    element.dataset.row = row;
    return element;
  }

  function spacer(rowCount) {
    if (rowCount === 0) return [];
    const element = Dom.make("tr", { ariaHidden: "true" });
    element.style.height = `${rowCount * ROW_PX}px`;
    return [element];
  }

  // It moves in steps, so that a small scroll draws nothing anew.
  function firstToDraw() {
    const step = Math.floor(frame.scrollTop / ROW_PX / ROWS_ABOVE_VIEW) - 1;
    return Math.max(0, Math.min(step * ROWS_ABOVE_VIEW, Explorer.rows().length - ROWS_DRAWN));
  }

  function markOpenStar() {
    table.querySelector("[aria-current]")?.removeAttribute("aria-current");
    table.querySelector(`[data-row="${Catalogue.rowOf(Explorer.state.star)}"]`)?.setAttribute("aria-current", "true");
  }

  function drawRows() {
    const rows = Explorer.rows();
    const body = table.tBodies[0];
    const focusedRow = body.querySelector("tr:focus-within")?.dataset.row;
    firstDrawn = firstToDraw();
    const drawn = rows.subarray(firstDrawn, firstDrawn + ROWS_DRAWN);
    const lines = Array.from(drawn, (row, place) => line(row, firstDrawn + place));
    body.replaceChildren(...spacer(firstDrawn), ...lines, ...spacer(rows.length - firstDrawn - drawn.length));
    body.querySelector(`[data-row="${focusedRow}"] a`)?.focus({ preventScroll: true });
    table.ariaRowCount = rows.length + 1;
    markOpenStar();
  }

  function drawHeadings(names) {
    if (String(names) !== String(columns.map((column) => column.name))) {
      columns = names.map((name) => Catalogue.columns.get(name));
      table.tHead.rows[0].replaceChildren(...columns.map(heading));
    }
    const sort = Sorting.parse(Explorer.state.sort);
    const direction = sort.isDescending ? "descending" : "ascending";
    names.forEach((name, place) => (table.tHead.rows[0].cells[place].ariaSort = name === sort.name ? direction : null));
    for (const [name, box] of columnBoxes) box.checked = names.includes(name);
  }

  async function draw() {
    const names = wantedNames();
    await Catalogue.need(names);
    if (String(names) !== String(wantedNames())) return;
    drawHeadings(names);
    drawRows();
  }

  // A step to the next star must be quick, so it only moves the mark.
  async function followState() {
    const view = Address.hashOf({ ...Explorer.state, star: null, period: null });
    if (view !== drawnView) drawing = draw();
    drawnView = view;
    await drawing;
    if (Explorer.state.star === markedStar) return;
    markedStar = Explorer.state.star;
    markOpenStar();
    await Dom.afterPaint();
    scrollToOpenStar();
  }

  function scrollToOpenStar() {
    const top = Explorer.place() * ROW_PX;
    const viewPx = frame.clientHeight - 2 * ROW_PX;
    if (top >= 0 && (top < frame.scrollTop || top > frame.scrollTop + viewPx)) frame.scrollTop = top - viewPx / 2;
  }

  for (const column of Explorer.columns.filter(({ name }) => name !== "name")) {
    const box = Controls.checkbox(column.name, (isShown) =>
      Explorer.go({ columns: Address.withName(Explorer.state.columns, column.name, isShown) }),
    );
    box.label.title = column.description;
    columnBoxes.set(column.name, box.input);
    Dom.byId("column-choices").append(box.label);
  }
  table.tBodies[0].onclick = (event) => {
    const row = event.target.closest("[data-row]")?.dataset.row;
    const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (row === undefined || wantsNewTab) return;
    event.preventDefault();
    StarPane.open(Number(row));
  };
  frame.onscroll = () => {
    if (firstToDraw() !== firstDrawn) drawRows();
  };
  Explorer.on("selection", () => {
    frame.scrollTop = 0;
    drawnView = null;
  });
  Explorer.on("state", followState);
  Explorer.on("update", draw);
});
