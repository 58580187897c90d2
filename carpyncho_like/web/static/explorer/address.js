// Turns the explorer's state into the address's hash and back, as in
// #star=42&sort=-period&min.period=0.4&max.period=0.6&is.var_type=RRab&is.var_type=RRc&has.note=blend
"use strict";

const Address = (() => {
  const DEFAULTS = {
    star: null, // A source id, as text.
    period: null, // The period on which the star is folded, if not its own.
    search: "",
    radius: "5", // In arcseconds.
    stars: "queue", // While reviewing, "all" lifts the restriction to the queue.
    sort: "-probability",
    columns: "", // The table's columns, if not the usual ones, with commas between.
    histogram: "period",
    x: "period",
    y: "ks_mean",
    log: "", // The columns whose axes are logarithmic, with commas between.
  };

  function readFilters(parameters) {
    const filters = Object.create(null);
    for (const [key, value] of parameters) {
      const [test, column] = key.split(".");
      const isNumber = value.trim() !== "" && Number.isFinite(Number(value));
      if (!column) continue;
      if ((test === "min" || test === "max") && isNumber) {
        filters[column] = { ...filters[column], [test]: Number(value) };
      } else if (test === "is") {
        filters[column] = { is: parameters.getAll(key) };
      } else if (test === "has" && value) {
        filters[column] = { has: value };
      }
    }
    return filters;
  }

  function read() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    const state = { filters: readFilters(parameters) };
    for (const [key, usual] of Object.entries(DEFAULTS)) state[key] = parameters.get(key) || usual;
    const period = Number(state.period);
    state.period = period > 0 && Number.isFinite(period) ? period : null;
    return state;
  }

  function hashOf(state) {
    const parameters = new URLSearchParams();
    for (const [key, usual] of Object.entries(DEFAULTS)) {
      if (state[key] && state[key] !== usual) parameters.set(key, state[key]);
    }
    for (const [column, filter] of Object.entries(state.filters)) {
      for (const [test, values] of Object.entries(filter)) {
        for (const value of [values ?? []].flat()) parameters.append(`${test}.${column}`, value);
      }
    }
    return `#${parameters}`;
  }

  return { DEFAULTS, read, hashOf };
})();
