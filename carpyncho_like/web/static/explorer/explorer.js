// The explorer's state, and the one door through which the parts of the page reach each other.
//
//   Explorer.ready               A promise: the table is open, and the first events have been sent.
//   Explorer.state               The address's state (see address.js). `star` is a source id as text
//                                or null, and `period` is the trial period or null.
//   Explorer.go(changes, {replace})  Changes the state and the address. A new star drops the trial
//                                period. Returns a promise that resolves after the events.
//   Explorer.on(event, callback) "open": the columns are known. It comes once, before all others.
//                                "star": the star or the trial period has changed; gets the id or null.
//                                "selection": the selected stars or their order have changed.
//                                "update": `updateStar` has taken a star; gets its data, and the
//                                names of the table's columns that it has changed.
//                                "state": anything in the state has changed.
//   Explorer.selection()         The selected ids, in order. `rows()` has their rows in `Catalogue`.
//   Explorer.place()             The star's index in the selection, or -1.
//   Explorer.step(+1 or -1)      Opens the next or the previous star of the selection, if there is one.
//   Explorer.value(id, column)   A promise of a value in the table: a number, a text or null.
//   Explorer.loadStar(id)        A promise of the star's data. The next stars are loaded ahead.
//   Explorer.updateStar(data)    Takes a fresh copy from the server. The selection stays as it is.
//   Explorer.plotly()            A promise of Plotly.
//   Explorer.columns             An array of {name, unit, description}, filled before the first event.
//   Explorer.isReviewing         Whether `review` serves the page.
"use strict";

const Explorer = (() => {
  const STARS_AHEAD = 3;
  const listeners = { open: [], star: [], selection: [], update: [], state: [] };
  const libraries = new Map();
  let selected = { rows: new Uint32Array() };
  let selectedIds = null;
  let shownSelection = null;
  let shownStar = null;

  function on(event, callback) {
    listeners[event].push(callback);
  }

  // A listener that fails must not keep the others from running.
  function emit(event, ...details) {
    for (const callback of listeners[event]) (async () => callback(...details))().catch(complain);
  }

  function complain(error) {
    Dom.byId("explorer-problem").textContent = `Something went wrong: ${error.message}.`;
  }

  function selectionKey({ filters, search, radius, stars, sort }) {
    return JSON.stringify([filters, search, radius, stars, sort]);
  }

  function hasSameRows(first, second) {
    return first.rows.length === second.rows.length && second.rows.every((row) => first.isKept[row]);
  }

  async function refreshSelection() {
    const key = selectionKey(explorer.state);
    if (key === shownSelection) return;
    const found = await Selecting.select(explorer.state);
    const isOutdated = key !== selectionKey(explorer.state);
    if (isOutdated || key === shownSelection) return;
    const isReordered = shownSelection !== null && hasSameRows(selected, found);
    selected = found;
    selectedIds = null;
    shownSelection = key;
    emit("selection", { ...found, isReordered });
  }

  function refreshStar() {
    const { star, period } = explorer.state;
    const key = JSON.stringify([star, period]);
    if (key === shownStar) return;
    shownStar = key;
    Dom.byId("star-pane").hidden = star === null;
    emit("star", star);
    if (star !== null) Dom.afterPaint().then(loadAhead);
  }

  function loadAhead() {
    const next = place() + 1;
    for (const row of selected.rows.subarray(next, next + STARS_AHEAD)) {
      loadStar(Catalogue.idAt(row)).catch(() => {}); // It is tried again, and reported, when opened.
    }
  }

  async function refresh() {
    await opened;
    explorer.state = Address.read(); // Only now can its columns be checked, if the page has just opened.
    Dom.byId("explorer-problem").textContent = "";
    await refreshSelection();
    refreshStar();
    emit("state");
  }

  async function go(changes, { replace = false } = {}) {
    const keyBefore = selectionKey(explorer.state);
    const isNewStar = "star" in changes && changes.star !== explorer.state.star;
    const hash = Address.hashOf({ ...explorer.state, ...(isNewStar && { period: null }), ...changes });
    if (replace) history.replaceState(null, "", hash);
    else if (hash !== Address.hashOf(explorer.state)) history.pushState(null, "", hash);
    const followed = followAddress();
    const key = selectionKey(explorer.state);
    await followed;
    // The selection is a reviewer's queue, so a new one that lacks the open star opens its own.
    const isNewQueue = explorer.isReviewing && key !== keyBefore && key === shownSelection;
    if (isNewQueue && explorer.state.star !== null && place() < 0) await openFirstUnreviewed();
  }

  function followAddress() {
    explorer.state = Address.read();
    return refresh().catch(complain);
  }

  function selection() {
    selectedIds ??= Array.from(selected.rows, Catalogue.idAt);
    return selectedIds;
  }

  function place() {
    return selected.rows.indexOf(Catalogue.rowOf(explorer.state.star));
  }

  async function step(direction) {
    const row = selected.rows[Math.max(0, place() + direction)];
    if (row !== undefined) await go({ star: Catalogue.idAt(row) });
  }

  async function value(id, column) {
    await Catalogue.need([column]);
    const row = Catalogue.rowOf(id);
    return row < 0 ? null : Catalogue.valueAt(column, row);
  }

  function loadStar(id) {
    return explorer.isReviewing ? Stars.fromServer(id) : Stars.fromRelease(id);
  }

  function updateStar(data) {
    Stars.remember(data);
    emit("update", data, Catalogue.put([data.row]));
  }

  async function plotly() {
    await Files.once(libraries, "plotly", () => Files.runScript("plotly.min.js"));
    return window.Plotly;
  }

  async function open() {
    await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
    await Catalogue.open();
    explorer.columns.push(...Catalogue.columns.values());
    if (explorer.isReviewing) Catalogue.put(await Files.askServer("verdicts"));
    emit("open");
  }

  async function start() {
    await refresh();
    if (explorer.isReviewing && explorer.state.star === null) await openFirstUnreviewed();
  }

  async function openFirstUnreviewed() {
    await Catalogue.need(["verdict"]);
    const row = selected.rows.find((row) => Catalogue.valueAt("verdict", row) === null) ?? selected.rows[0];
    if (row !== undefined) await go({ star: Catalogue.idAt(row) }, { replace: true });
  }

  const explorer = {
    state: Address.read(),
    columns: [],
    get isReviewing() {
      return Dom.byId("explorer").dataset.mode === "review";
    },
    rows: () => selected.rows,
    on, go, selection, place, step, value, loadStar, updateStar, plotly, complain,
  };
  const opened = open();
  explorer.ready = start().catch(complain);
  window.addEventListener("popstate", followAddress);
  return explorer;
})();
