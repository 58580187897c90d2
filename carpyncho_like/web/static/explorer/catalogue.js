// The table of stars, a column at a time, as web/table_data.py writes it. A column of numbers has
// `values`, with NaN where one is missing. Any other has `labels`, and each row's place among them
// in `values`; label 0 is null. While reviewing, fresh rows from the server are laid over the table,
// and a column's `version` counts its changes.
"use strict";

const Catalogue = (() => {
  const CODE_ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array };
  const columns = new Map();
  const loading = new Map();
  const freshRows = new Map(); // By row number.
  const addedRows = new Map(); // The row numbers of stars that the files lack, by id.
  let storedRowCount = 0;

  function rowCount() {
    return storedRowCount + addedRows.size;
  }

  function allRows() {
    const rows = new Uint32Array(rowCount());
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    return rows;
  }

  // Those of `rows` for which `flags` has this value. A typed array's own `filter` is far slower.
  function rowsWhere(rows, flags, wanted) {
    const kept = new Uint32Array(rows.length);
    let keptCount = 0;
    for (let index = 0; index < rows.length; index++) {
      if (flags[rows[index]] === wanted) kept[keptCount++] = rows[index];
    }
    return kept.subarray(0, keptCount);
  }

  async function open() {
    const index = await Files.load("table/index.js");
    storedRowCount = index.rowCount;
    for (const column of index.columns) columns.set(column.name, { ...column, version: 0 });
    await need(["source_id"]);
  }

  function bytesOf(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    return bytes.buffer;
  }

  async function loadColumn(column) {
    const content = await Files.load(`table/${column.name}.js`);
    if (column.kind === "number") {
      column.values = new Float64Array(bytesOf(content.numbers));
    } else {
      column.labels = [null].concat(content.labels);
      column.values = new Uint32Array(new CODE_ARRAYS[content.bytesPerCode](bytesOf(content.codes)));
    }
    layOver(column, freshRows);
  }

  // Resolves when these columns have their values.
  function need(names) {
    return Promise.all(names.map((name) => Files.once(loading, name, () => loadColumn(columns.get(name)))));
  }

  function makeRoom(column) {
    if (column.values.length === rowCount()) return;
    const longer = new column.values.constructor(rowCount());
    longer.fill(column.labels ? 0 : NaN).set(column.values);
    column.values = longer;
    column.version++;
  }

  function codeOf(column, label) {
    column.codes ??= new Map(column.labels.map((known, code) => [known, code]));
    if (!column.codes.has(label)) {
      column.codes.set(label, column.labels.length);
      column.labels.push(label);
      column.hasNewLabels = true;
    }
    return column.codes.get(label);
  }

  // A value of the server's in the form that `valueAt` gives.
  function asStored(column, value) {
    if (value === null || !column.labels) return value;
    return String(column.datatype === "boolean" ? Boolean(value) : value);
  }

  // Returns whether any value has changed.
  function layOver(column, rows) {
    makeRoom(column);
    const versionBefore = column.version;
    for (const [row, fresh] of rows) {
      if (!(column.name in fresh)) continue;
      const value = asStored(column, fresh[column.name]);
      if (value === valueAt(column.name, row)) continue;
      column.values[row] = column.labels ? codeOf(column, value) : (value ?? NaN);
      column.version++;
    }
    return column.version !== versionBefore;
  }

  // Takes rows of the server's, each with `source_id` and any other columns. Returns the names
  // of the loaded columns in which they have changed a value.
  function put(rows) {
    const changed = new Map();
    for (const fresh of rows) {
      const id = String(fresh.source_id);
      if (rowOf(id) < 0) addedRows.set(id, rowCount());
      const row = rowOf(id);
      freshRows.set(row, { ...freshRows.get(row), ...fresh });
      changed.set(row, fresh);
    }
    const changedNames = new Set();
    for (const column of columns.values()) {
      if (column.values && layOver(column, changed)) changedNames.add(column.name);
    }
    return changedNames;
  }

  // A number, a text or null.
  function valueAt(name, row) {
    const { values, labels } = columns.get(name);
    if (labels) return labels[values[row]];
    return Number.isNaN(values[row]) ? null : values[row];
  }

  function idAt(row) {
    return valueAt("source_id", row);
  }

  // The row of a source id, or -1. The stored rows are in order of id.
  function rowOf(id) {
    if (addedRows.has(id)) return addedRows.get(id);
    if (!/^\d+$/.test(id)) return -1;
    const wanted = BigInt(id);
    let low = 0;
    let high = storedRowCount - 1;
    while (low <= high) {
      const middle = (low + high) >> 1;
      const found = BigInt(idAt(middle));
      if (found === wanted) return middle;
      if (found < wanted) low = middle + 1;
      else high = middle - 1;
    }
    return -1;
  }

  return { columns, rowCount, allRows, rowsWhere, open, need, put, valueAt, idAt, rowOf };
})();
