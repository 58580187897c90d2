// Turns the explorer's state into the address's hash and back, as in
// #star=42&sort=-period&min.period=0.4&max.period=0.6&is.var_type=RRab&is.var_type=RRc&has.note=blend
// `filters` has, by column, {min, max} for numbers, {is: [labels]} for choices, or {has: text}.
"use strict";

const Address = (() => {
  const DEFAULTS = {
    star: null, // A source id, as text.
    period: null, // The period on which the star is folded, if not its own.
    search: "",
    radius: "5", // In arcseconds.
    stars: "queue", // While reviewing, "all" lifts the restriction to the queue.
    sort: "-probability",
    // The table's columns, beside the name and those that are filtered or sorted.
    columns: "var_type,period,verdict,probability,amplitude,ks_mean,vs_id,tile,ra,dec,feh,distance_kpc,note",
    histogram1: "period",
    histogram2: "ks_mean",
    x: "period",
    y: "ks_mean",
    log: "period", // The columns whose axes are logarithmic.
  };
  const AXES = ["histogram1", "histogram2", "x", "y"];

  function kindOf(name) {
    return Catalogue.columns.get(name)?.kind;
  }

  function readFilters(parameters) {
    const filters = {};
    for (const [key, value] of parameters) {
      const [test, name] = key.split(".");
      const isNumber = value.trim() !== "" && Number.isFinite(Number(value));
      if (kindOf(name) === "number" && (test === "min" || test === "max") && isNumber) {
        filters[name] = { ...filters[name], [test]: Number(value) };
      } else if (kindOf(name) === "choice" && test === "is") {
        filters[name] = { is: parameters.getAll(key) };
      } else if (kindOf(name) === "text" && test === "has" && value) {
        filters[name] = { has: value };
      }
    }
    return filters;
  }

  // What the address gets wrong, such as a column that the table lacks, is left at its default.
  function read() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    const state = { filters: readFilters(parameters) };
    for (const [key, usual] of Object.entries(DEFAULTS)) state[key] = parameters.get(key) ?? usual;
    state.star ||= null;
    const period = Number(state.period);
    state.period = period > 0 && Number.isFinite(period) ? period : null;
    if (!kindOf(Sorting.parse(state.sort).name)) state.sort = DEFAULTS.sort;
    for (const axis of AXES) {
      if (kindOf(state[axis]) !== "number") state[axis] = DEFAULTS[axis];
    }
    return state;
  }

  function hashOf(state) {
    const parameters = new URLSearchParams();
    for (const [key, usual] of Object.entries(DEFAULTS)) {
      if ((state[key] ?? usual) !== usual) parameters.set(key, state[key]);
    }
    for (const [name, filter] of Object.entries(state.filters)) {
      for (const [test, values] of Object.entries(filter ?? {})) {
        for (const value of [values ?? []].flat()) parameters.append(`${test}.${name}`, value);
      }
    }
    return `#${parameters}`;
  }

  // `columns` and `log` are names with commas between.
  function namesIn(list) {
    return list.split(",").filter(kindOf);
  }

  function withName(list, name, isListed) {
    const others = namesIn(list).filter((listed) => listed !== name);
    return (isListed ? [...others, name] : others).join(",");
  }

  return { DEFAULTS, read, hashOf, namesIn, withName };
})();
