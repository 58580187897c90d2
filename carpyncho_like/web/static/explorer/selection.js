// Works out which rows the state selects, in their order.
"use strict";

const Selecting = (() => {
  // Each of these functions takes `isKept`, with 1 or 0 for each row, and strikes rows out.
  function keepRange(isKept, { values }, { min = -Infinity, max = Infinity }) {
    for (let row = 0; row < isKept.length; row++) {
      if (!(values[row] >= min && values[row] <= max)) isKept[row] = 0;
    }
  }

  function keepLabels(isKept, { labels, values }, isWanted) {
    const wantedCodes = labels.map((label) => isWanted(label ?? ""));
    for (let row = 0; row < isKept.length; row++) {
      if (!wantedCodes[values[row]]) isKept[row] = 0;
    }
  }

  function keepFiltered(isKept, column, filter) {
    if (filter.is) keepLabels(isKept, column, (label) => filter.is.includes(label));
    else if (filter.has) keepLabels(isKept, column, (label) => label.toLowerCase().includes(filter.has.toLowerCase()));
    else keepRange(isKept, column, filter);
  }

  function keepQueue(isKept) {
    for (let row = 0; row < isKept.length; row++) {
      const isCandidate = Catalogue.valueAt("is_candidate", row) === "true";
      if (!isCandidate && Catalogue.valueAt("verdict", row) !== "accepted") isKept[row] = 0;
    }
  }

  // A search looks beyond the queue, where the missed stars are.
  function isQueueOnly(state) {
    return Explorer.isReviewing && state.stars !== "all" && !state.search.trim();
  }

  // Returns {rows, isKept, found}, where `found` is the search's result, or null.
  async function select(state) {
    const names = [Sorting.parse(state.sort).name, ...Object.keys(state.filters)];
    if (isQueueOnly(state)) names.push("is_candidate", "verdict");
    await Catalogue.need(names);
    const text = state.search.trim();
    const found = text ? await Search.find(text, Number(state.radius)) : null;

    const isKept = new Uint8Array(Catalogue.rowCount()).fill(found ? 0 : 1);
    for (const row of found?.rows ?? []) isKept[row] = 1;
    if (isQueueOnly(state)) keepQueue(isKept);
    for (const [name, filter] of Object.entries(state.filters)) {
      keepFiltered(isKept, Catalogue.columns.get(name), filter);
    }
    return { rows: Catalogue.rowsWhere(Sorting.order(state.sort), isKept, 1), isKept, found };
  }

  return { select, isQueueOnly };
})();
