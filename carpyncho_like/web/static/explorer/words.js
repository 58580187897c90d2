// How the page spells columns, values and counts.
"use strict";

const Words = (() => {
  const DECIMALS_OF_UNITS = { deg: 6, d: 6 };
  const USUAL_DECIMALS = 3;
  const TITLES = { var_type: "Type", tile: "Tile", verdict: "Verdict", is_new: "Novelty" };
  const NOVELTY = { true: "new", false: "known" };
  const TRUTH = { true: "yes", false: "no" };
  const MISSING = { var_type: "no type", verdict: "not reviewed" };

  function count(number) {
    return number.toLocaleString("en");
  }

  function stars(number) {
    return `${count(number)} ${number === 1 ? "star" : "stars"}`;
  }

  function withUnit({ name, unit }) {
    return unit ? `${name} (${unit})` : name;
  }

  function title(column) {
    return TITLES[column.name] ?? withUnit(column);
  }

  function choice(column, label) {
    if (label === null) return MISSING[column.name] ?? "none";
    if (column.name === "is_new") return NOVELTY[label];
    return column.datatype === "boolean" ? TRUTH[label] : label;
  }

  function cell(column, value) {
    if (value === null) return "";
    if (column.kind !== "number") return choice(column, value);
    if (column.datatype === "long") return String(value);
    const decimals = DECIMALS_OF_UNITS[column.unit] ?? USUAL_DECIMALS;
    const isTiny = value !== 0 && Math.abs(value) < 10 ** -decimals;
    return isTiny ? value.toExponential(1) : value.toFixed(decimals);
  }

  return { count, stars, withUnit, title, choice, cell };
})();
