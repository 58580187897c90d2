// The table of a release: sorted and searched in memory, shown a page at a time.
"use strict";

const ROWS_PER_PAGE = 15;
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((part) => [part.id, part]));
const files = new Map();
let table, order, matches, first = 0, chosen = null, sorted = { column: -1, sign: 1 };

// Called by table.js.
function showTable(options, rows) {
  table = { ...options, rows, names: Object.keys(options.columns), text: null };
  order = rows.map((_, index) => index);
  page.head.append(...table.names.map((name, column) => {
    const cell = element("th"), button = element("button", name);
    button.onclick = () => sortBy(column);
    cell.append(button);
    return cell;
  }));
  page.search.oninput = search;
  page.previous.onclick = () => turn(first - ROWS_PER_PAGE);
  page.next.onclick = () => turn(first + ROWS_PER_PAGE);
  search();
  if (rows.length) choose(0);
}

// Called by each file of curves.
function addCurves(number, curves) {
  files.get(number).resolve(curves);
}

function sortBy(column) {
  const sign = sorted.column === column ? -sorted.sign : 1, values = table.rows.map((row) => row[column]);
  sorted = { column, sign };
  order.sort((i, j) => {
    const a = values[i], b = values[j];
    return a === b ? i - j : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign;
  });
  [...page.head.children].forEach((cell, i) => {
    cell.ariaSort = i !== column ? "none" : sign > 0 ? "ascending" : "descending";
  });
  search();
}

function search() {
  const words = page.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) table.text ??= table.rows.map((row) => row.join(" ").toLowerCase());
  matches = order.filter((index) => words.every((word) => table.text[index].includes(word)));
  turn(0);
}

function turn(start) {
  first = start;
  const stop = Math.min(first + ROWS_PER_PAGE, matches.length);
  page.count.textContent = `${Math.min(first + 1, stop)}–${stop} of ${matches.length}`;
  page.previous.disabled = first === 0;
  page.next.disabled = stop === matches.length;
  page.rows.replaceChildren(...matches.slice(first, stop).map((index) => {
    const line = element("tr");
    line.append(...table.rows[index].map((value, column) => {
      const decimals = table.columns[table.names[column]];
      return element("td", value !== null && decimals ? value.toFixed(decimals) : value ?? "");
    }));
    line.className = index === chosen ? "chosen" : "";
    line.tabIndex = 0;
    line.onclick = () => choose(index);
    line.onkeydown = (event) => event.key === "Enter" && choose(index);
    return line;
  }));
}

async function choose(index) {
  chosen = index;
  turn(first);
  const number = Math.floor(index / table.starsPerFile);
  if (!files.has(number)) {
    const file = {};
    file.curves = new Promise((resolve) => { file.resolve = resolve; });
    files.set(number, file);
    document.body.append(Object.assign(element("script"), { src: `site/curves-${number}.js` }));
  }
  const curves = await files.get(number).curves;
  if (chosen !== index) return;
  page.caption.textContent = table.rows[index][0];
  drawFolded(page.folded, curves[index % table.starsPerFile]);
}
