// A plot's axis: a column, its scale, and a range that holds the selected stars. `places` has each
// row's place along the axis: its value, or the logarithm of that.
"use strict";

const Axes = (() => {
  const LONGITUDES = ["ra", "gal_l"];
  const MAGNITUDES = ["ks_mean", "j_mean", "h_mean"];
  const MARGIN_FRACTION = 0.05;
  const LONE_VALUE_MARGIN = 0.5;
  // The edge of a dragged box is rounded to this fraction of the axis, which is less than a pixel.
  const EDGE_PRECISION = 1e-3;
  const LOG_TICKS = 4;
  const MOST_DIGITS = 17; // Of any double.
  const MOST_DECIMALS = 100; // That `toFixed` takes.
  const knownLogarithms = new Map();

  function extent(places, rows) {
    let low = Infinity;
    let high = -Infinity;
    for (let index = 0; index < rows.length; index++) {
      const place = places[rows[index]];
      if (place < low) low = place;
      if (place > high) high = place;
    }
    return { low, high };
  }

  function logarithms({ name, values, version }) {
    if (knownLogarithms.get(name)?.version === version) return knownLogarithms.get(name).places;
    const places = new Float64Array(values.length);
    for (let row = 0; row < values.length; row++) places[row] = values[row] > 0 ? Math.log10(values[row]) : NaN;
    knownLogarithms.set(name, { version, places });
    return places;
  }

  function make(name, isVertical, selectedRows, otherRows) {
    const column = Catalogue.columns.get(name);
    const isLog = Address.namesIn(Explorer.state.log).includes(name);
    const places = isLog ? logarithms(column) : column.values;
    let { low, high } = extent(places, selectedRows);
    if (!(high > low)) {
      // A single star is shown among all the others.
      const others = extent(places, otherRows);
      low = Math.min(low, others.low);
      high = Math.max(high, others.high);
    }
    const margin = (high - low) * MARGIN_FRACTION || LONE_VALUE_MARGIN;
    // East is to the left, and bright is at the top.
    const isReversed = (isVertical ? MAGNITUDES : LONGITUDES).includes(name);
    return { column, places, isLog, isReversed, low: low - margin, high: high + margin };
  }

  function valueAt(axis, place) {
    return axis.isLog ? 10 ** place : place;
  }

  // From 0 at the axis's low end to 1 at its high end.
  function fraction(axis, row) {
    return (axis.places[row] - axis.low) / (axis.high - axis.low);
  }

  function binEdges(axis, binCount) {
    const width = (axis.high - axis.low) / binCount;
    return Array.from({ length: binCount + 1 }, (_, edge) => valueAt(axis, axis.low + edge * width));
  }

  // Round values at about even steps. Plotly's own crowd each other on a small logarithmic axis.
  function logTicks({ low, high }) {
    const step = (high - low) / LOG_TICKS;
    const digits = Math.min(Math.max(1, Math.ceil(-Math.log10(step))), MOST_DIGITS);
    return Array.from({ length: LOG_TICKS }, (_, tick) => Number((10 ** (low + (tick + 0.5) * step)).toPrecision(digits)));
  }

  function rangeFilter(axis, ends) {
    const rounded = (value) => {
      const span = (axis.high - axis.low) * (axis.isLog ? value : 1);
      const decimals = Math.ceil(-Math.log10(span * EDGE_PRECISION));
      return Number(value.toFixed(Math.min(Math.max(decimals, 0), MOST_DECIMALS)));
    };
    // The axis reaches a little beyond the present filter, but a box only ever narrows it.
    const { min = -Infinity, max = Infinity } = Explorer.state.filters[axis.column.name] ?? {};
    return { min: Math.max(min, rounded(Math.min(...ends))), max: Math.min(max, rounded(Math.max(...ends))) };
  }

  return { make, valueAt, fraction, binEdges, logTicks, rangeFilter };
})();
