// What is known of a star, in words and tables: its flags, catalogues, evidence and values.
"use strict";

const StarTables = (() => {
  // The accounts of science/evidence/names.py.
  const ACCOUNTS = {
    rrab: "RRab",
    rrc: "RRc",
    contact: "Contact binary",
    ellipsoidal: "Ellipsoidal binary",
    detached: "Detached binary",
    cepheid: "Cepheid",
    dsct: "Delta Scuti",
    slow: "Slow variable",
    blended: "Blend (two levels)",
    irregular: "Irregular",
    event: "One brightening",
  };
  // Any other value has its error, if it has one, in <name>_err.
  const ERROR_COLUMNS = { distance_kpc: "distance_err_kpc", feh_c09: "feh_err" };
  const DECIMALS_OF_UNITS = { deg: 6, d: 7 };
  const USUAL_DECIMALS = 3;
  const MAX_DECIMALS = 12;

  function tableRow(heading, ...cells) {
    const asCell = (content) => (content instanceof HTMLTableCellElement ? content : Dom.make("td", {}, content));
    return Dom.make("tr", {}, Dom.make("th", { scope: "row" }, heading), ...cells.map(asCell));
  }

  // A section with no rows shows its sentence instead.
  function fill(id, rows) {
    const section = Dom.byId(id);
    section.querySelector("tbody").replaceChildren(...rows);
    section.querySelector("table").hidden = rows.length === 0;
    section.querySelector("p").hidden = rows.length > 0;
  }

  function showFlags(row) {
    const items = StarWords.flags(row).map((sentence) => Dom.make("li", {}, sentence));
    Dom.byId("star-flags").hidden = items.length === 0;
    Dom.byId("star-flags").querySelector("ul").replaceChildren(...items);
  }

  function knownRow({ catalog, id, type, period }) {
    return tableRow(catalog, id ?? "", type, period ? StarRefolding.button(period, `${period} d`) : "");
  }

  function evidenceRows(accounts) {
    const found = Object.entries(accounts).map(([name, [evidence, period, amplitude]]) => ({ name, evidence, period, amplitude }));
    found.sort((a, b) => b.evidence - a.evidence);
    return found.map(({ name, evidence, period, amplitude }) => {
      const bar = Dom.make("td", { className: "bar" }, evidence.toFixed(1));
      bar.style.setProperty("--share", StarWords.percent(evidence > 0 ? evidence / found[0].evidence : 0));
      return tableRow(ACCOUNTS[name], bar, period ? StarRefolding.button(period) : "", amplitude?.toFixed(3) ?? "");
    });
  }

  // An error gets two digits, and its value as many decimals.
  function valueText(value, error, unit) {
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value !== "number") return value;
    let text = Number.isInteger(value) ? String(value) : value.toFixed(DECIMALS_OF_UNITS[unit] ?? USUAL_DECIMALS);
    if (error > 0) {
      const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(error)), 0), MAX_DECIMALS);
      text = `${value.toFixed(decimals)} ± ${error.toFixed(decimals)}`;
    }
    return unit ? `${text} ${unit}` : text;
  }

  function valueRows(star) {
    const values = { ...star.fit, ...star.row };
    const errorName = (name) => ERROR_COLUMNS[name] ?? `${name}_err`;
    const columns = Explorer.columns.filter(({ name }) => (values[name] ?? null) !== null);
    const errorNames = new Set(columns.map(({ name }) => errorName(name)));
    return columns
      .filter(({ name }) => !errorNames.has(name))
      .map(({ name, unit, description }) => tableRow(name, valueText(values[name], values[errorName(name)], unit), description));
  }

  function show(star) {
    showFlags(star.row);
    fill("star-known", star.known.map(knownRow));
    fill("star-evidence", evidenceRows(star.evidence));
    Dom.byId("star-values").querySelector("tbody").replaceChildren(...valueRows(star));
  }

  return { show };
})();
