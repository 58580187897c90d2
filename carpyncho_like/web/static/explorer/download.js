// Saves rows as CSV or as a VOTable, with every column of the release and its exact values.
"use strict";

const Download = (() => {
  const ROWS_AT_A_TIME = 2000;
  // These three follow formats/tables/text_output.py, so that the file reads as the release's own does.
  const FORMULA_START = /^[=+\-@\t\r]/;
  const SIGNED_NUMBER = /^[+-]\d+(\.\d+)?$/;
  const NEEDS_QUOTES = /[",\n\r]|^\s*([#%!\\]|\/\/)/;
  const NOT_IN_XML = /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;

  // JavaScript prints the fewest digits that give the same number back.
  function numberText(column, value) {
    if (Number.isNaN(value)) return "";
    const text = String(value);
    return column.datatype === "double" && /^-?\d+$/.test(text) ? `${text}.0` : text;
  }

  function csvText(column, label) {
    if (column.datatype === "boolean") return label === "true" ? "1" : "0";
    const inert = FORMULA_START.test(label) && !SIGNED_NUMBER.test(label) ? `'${label}` : label;
    return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
  }

  function xmlText(text) {
    return text.replace(NOT_IN_XML, "\ufffd").replace(/[&<>"\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  }

  function field({ name, datatype, unit, ucd, description }) {
    const arraysize = datatype === "unicodeChar" ? "*" : "";
    const attributes = Object.entries({ name, datatype, arraysize, unit, ucd })
      .filter(([, value]) => value)
      .map(([key, value]) => `${key}="${xmlText(value)}"`);
    return `<FIELD ${attributes.join(" ")}><DESCRIPTION>${xmlText(description)}</DESCRIPTION></FIELD>\n`;
  }

  const FORMATS = {
    csv: {
      type: "text/csv",
      head: (columns) => `${columns.map((column) => column.name).join(",")}\n`,
      text: csvText,
      line: (cells) => `${cells.join(",")}\n`,
      tail: "",
    },
    vot: {
      type: "application/x-votable+xml",
      head: (columns) =>
        '<?xml version="1.0" encoding="utf-8"?>\n' +
        '<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">\n' +
        `<RESOURCE type="results">\n<TABLE name="selection">\n${columns.map(field).join("")}<DATA><TABLEDATA>\n`,
      text: (column, label) => xmlText(label),
      line: (cells) => `<TR><TD>${cells.join("</TD><TD>")}</TD></TR>\n`,
      tail: "</TABLEDATA></DATA>\n</TABLE>\n</RESOURCE>\n</VOTABLE>\n",
    },
  };

  // Returns a function that gives the text of a row's cell.
  function cellWriter(column, format) {
    if (!column.labels) return (row) => numberText(column, column.values[row]);
    const texts = [""];
    return (row) => {
      const code = column.values[row];
      texts[code] ??= format.text(column, column.labels[code]);
      return texts[code];
    };
  }

  async function save(ending, rows) {
    const format = FORMATS[ending];
    const columns = Explorer.columns.filter((column) => column.isSaved);
    await Catalogue.need(columns.map((column) => column.name));
    const writers = columns.map((column) => cellWriter(column, format));
    const line = (row) => format.line(writers.map((write) => write(row)));

    const parts = [format.head(columns)];
    for (let first = 0; first < rows.length; first += ROWS_AT_A_TIME) {
      parts.push(new Blob([Array.from(rows.subarray(first, first + ROWS_AT_A_TIME), line).join("")]));
      await new Promise((resolve) => setTimeout(resolve)); // The page stays in use meanwhile.
    }
    parts.push(format.tail);
    const href = URL.createObjectURL(new Blob(parts, { type: format.type }));
    Dom.make("a", { href, download: `selection.${ending}` }).click();
    URL.revokeObjectURL(href);
  }

  return { save };
})();
