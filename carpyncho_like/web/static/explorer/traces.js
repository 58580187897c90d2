// Turns rows into Plotly's traces. Many stars become a map of their density, so no WebGL is needed.
"use strict";

const Traces = (() => {
  const MOST_POINTS = 2000;
  const MOST_GREY_POINTS = 500;
  const DENSITY_BINS = 72;
  const HISTOGRAM_BINS = 40;
  const GREY = "#ccd2d8";
  const SELECTED = "#0072b2";
  const GREY_SCALE = [[0, "#eceff2"], [1, "#b4bcc5"]];
  const DENSITY_SCALE = [[0, "#9ccbe6"], [0.5, SELECTED], [1, "#0a1f44"]];

  function rowsInView(axes, rows) {
    let inView = rows;
    for (const { places, low, high } of axes) {
      const kept = new Uint32Array(inView.length);
      let keptCount = 0;
      for (let index = 0; index < inView.length; index++) {
        const row = inView[index];
        if (places[row] >= low && places[row] < high) kept[keptCount++] = row;
      }
      inView = kept.subarray(0, keptCount);
    }
    return inView;
  }

  function binOf(axis, row, binCount) {
    return Math.floor(Axes.fraction(axis, row) * binCount);
  }

  function points([x, y], rows, color) {
    return {
      type: "scatter",
      mode: "markers",
      x: Array.from(rows, (row) => x.column.values[row]),
      y: Array.from(rows, (row) => y.column.values[row]),
      marker: { color, size: rows.length > MOST_GREY_POINTS ? 4 : 6, opacity: 0.8 },
    };
  }

  function pointsByType(axes, rows) {
    const rowsOfTypes = new Map();
    for (const row of rows) {
      const type = Catalogue.valueAt("var_type", row);
      if (!rowsOfTypes.has(type)) rowsOfTypes.set(type, []);
      rowsOfTypes.get(type).push(row);
    }
    return [...rowsOfTypes].map(([type, typedRows]) => points(axes, typedRows, Colours.ofType(type)));
  }

  function density([x, y], rows, colorscale) {
    const counts = Array.from({ length: DENSITY_BINS }, () => new Uint32Array(DENSITY_BINS));
    for (let index = 0; index < rows.length; index++) {
      counts[binOf(y, rows[index], DENSITY_BINS)][binOf(x, rows[index], DENSITY_BINS)]++;
    }
    return {
      type: "heatmap",
      x: Axes.binEdges(x, DENSITY_BINS),
      y: Axes.binEdges(y, DENSITY_BINS),
      // On a logarithmic scale a lone star shows beside a crowd.
      z: counts.map((line) => Array.from(line, (count) => (count ? Math.log10(count) : null))),
      colorscale,
      showscale: false,
    };
  }

  function binCounts(x, rows) {
    const counts = new Array(HISTOGRAM_BINS).fill(0);
    for (let index = 0; index < rows.length; index++) counts[binOf(x, rows[index], HISTOGRAM_BINS)]++;
    return counts;
  }

  function bars(x, counts, color) {
    // Each count holds from its bin's left edge to the next edge.
    return {
      type: "scatter",
      mode: "lines",
      x: Axes.binEdges(x, HISTOGRAM_BINS),
      y: [...counts, 0],
      line: { shape: "hv", width: 0 },
      fill: "tozeroy",
      fillcolor: color,
    };
  }

  // The others stand on top of the selected stars, so that the outline is that of all.
  function histogram([x], selectedRows, otherRows) {
    const selected = binCounts(x, selectedRows);
    const all = binCounts(x, otherRows).map((count, bin) => count + selected[bin]);
    return [bars(x, all, GREY), bars(x, selected, SELECTED)];
  }

  // Both arrays hold only rows that are in view. The stars that are not selected are grey.
  function of(axes, selectedRows, otherRows) {
    if (axes.length === 1) return histogram(axes, selectedRows, otherRows);
    const isCrowded = selectedRows.length > MOST_POINTS;
    // Plotly draws every map beneath all points, so beneath a map the others must be one too.
    const isGreyMap = otherRows.length > (isCrowded ? 0 : MOST_GREY_POINTS);
    const grey = isGreyMap ? density(axes, otherRows, GREY_SCALE) : points(axes, otherRows, GREY);
    return isCrowded ? [grey, density(axes, selectedRows, DENSITY_SCALE)] : [grey, ...pointsByType(axes, selectedRows)];
  }

  return { MOST_POINTS, rowsInView, of };
})();
