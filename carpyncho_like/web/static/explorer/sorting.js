// Orders the rows by a column. Missing values come last, and equal ones stay in order of id.
"use strict";

const Sorting = (() => {
  const DIGIT_VALUES = 1 << 16;
  const DIGITS_PER_KEY = 4;
  const SIGN_BIT = 0x8000;
  const naturalOrder = new Intl.Collator("en", { numeric: true });
  let latest = null; // Kept, since the filters change more often than the order.

  // "-period" sorts by falling period.
  function parse(sort) {
    const isDescending = sort.startsWith("-");
    return { name: isDescending ? sort.slice(1) : sort, isDescending };
  }

  // Each label's place in the order. The files have them in order, but a verdict may add some.
  function labelRanks({ labels, hasNewLabels }) {
    const codes = Array.from(labels.keys()).slice(1);
    if (hasNewLabels) codes.sort((first, second) => naturalOrder.compare(labels[first], labels[second]));
    const ranks = new Float64Array(labels.length).fill(NaN);
    codes.forEach((code, rank) => (ranks[code] = rank));
    return ranks;
  }

  function keysOf(column, isDescending) {
    const ranks = column.labels && labelRanks(column);
    const keys = new Float64Array(column.values.length);
    for (let row = 0; row < keys.length; row++) {
      const key = ranks ? ranks[column.values[row]] : column.values[row];
      if (Number.isNaN(key)) keys[row] = Infinity;
      else keys[row] = isDescending ? -key : key;
    }
    return keys;
  }

  // Each key as four digits of 16 bits, the lowest first, that sort as the numbers do: a negative
  // number has all its bits flipped, and any other its sign.
  function digitsOf(keys) {
    const digits = new Uint16Array(keys.buffer);
    for (let first = 0; first < digits.length; first += DIGITS_PER_KEY) {
      const last = first + DIGITS_PER_KEY - 1;
      if (digits[last] & SIGN_BIT) {
        for (let place = first; place <= last; place++) digits[place] = ~digits[place];
      } else {
        digits[last] |= SIGN_BIT;
      }
    }
    return digits;
  }

  function sortedByDigit(rows, digits, place) {
    const starts = new Uint32Array(DIGIT_VALUES + 1);
    for (let row = 0; row < rows.length; row++) starts[digits[row * DIGITS_PER_KEY + place] + 1]++;
    for (let digit = 1; digit < DIGIT_VALUES; digit++) starts[digit] += starts[digit - 1];
    const sorted = new Uint32Array(rows.length);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index];
      sorted[starts[digits[row * DIGITS_PER_KEY + place]]++] = row;
    }
    return sorted;
  }

  // All row numbers, in order. A radix sort, as one by comparisons is too slow for a large table.
  function order(sort) {
    const { name, isDescending } = parse(sort);
    const column = Catalogue.columns.get(name);
    if (latest?.sort === sort && latest.version === column.version) return latest.rows;
    const digits = digitsOf(keysOf(column, isDescending));
    let rows = Catalogue.allRows();
    for (let place = 0; place < DIGITS_PER_KEY; place++) rows = sortedByDigit(rows, digits, place);
    latest = { sort, version: column.version, rows };
    return rows;
  }

  return { parse, order };
})();
