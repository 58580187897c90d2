// The periodogram, against period. A click on it, or on one of its highest peaks' buttons, refolds.
"use strict";

const StarPeaks = (() => {
  // The plot has the highest power in each of so many bins of the range in view.
  const BINS = 700;
  // A click takes the highest peak within this share of the plot's width.
  const CLICK_REACH = 0.008;
  const LISTED_PEAKS = 5;
  const HEADROOM = 1.25;
  const FOLD_LINE = { color: "rgba(213, 94, 0, 0.35)", width: 5 };
  const KNOWN_LINE = { color: StarPlotting.COLOURS.green, width: 1.5, dash: "dot" };
  const DECADES = [0.01, 0.1, 1, 10, 100, 1000, 10000];
  // A decade that is wider than this has room for labels at 2 and 5 too.
  const ROOMY_DECADE_PX = 120;
  const plot = Dom.byId("periodogram-plot");
  let shown = null; // {star, spectrum}
  let waitingClick = null;

  // Indices into the spectrum, by rising period, between two values of log10(period).
  function binnedIndices(spectrum, [first, last]) {
    const edge = (bin) => StarPeriodogram.indexAt(spectrum, 10 ** -(first + ((last - first) * bin) / BINS));
    const indices = new Set();
    for (let bin = 0; bin < BINS; bin++) indices.add(StarPeriodogram.highestIndex(spectrum.power, edge(bin + 1), edge(bin)));
    return [...indices];
  }

  function traces(logRange) {
    const { star, spectrum } = shown;
    const indices = binnedIndices(spectrum, logRange);
    const power = {
      name: "Power",
      mode: "lines",
      x: indices.map((index) => 1 / StarPeriodogram.frequencyAt(spectrum, index)),
      y: indices.map((index) => spectrum.power[index]),
      line: { color: StarPlotting.bandColour(star.studied), width: 1 },
      hovertemplate: "%{x:.6~g} d, power %{y:.2f}<extra></extra>",
    };
    return [power];
  }

  // Round periods label the whole range. Plotly's own ticks serve a range of under one decade.
  function ticks([first, last]) {
    const decadesInView = last - first;
    if (decadesInView < 1) return { tickmode: "auto" };
    const factors = plot.clientWidth / decadesInView > ROOMY_DECADE_PX ? [1, 2, 5] : [1];
    return { tickmode: "array", tickvals: DECADES.flatMap((decade) => factors.map((factor) => factor * decade)) };
  }

  function followZoom() {
    const range = StarPlotting.xRange(plot);
    StarPlotting.redraw(plot, traces(range), { xaxis: { ...plot.layout.xaxis, ...ticks(range) } });
  }

  function refoldOnPeak(frequency) {
    const isOfEarlierStar = Dom.byId("star-periodogram").ariaBusy === "true";
    if (isOfEarlierStar) return;
    StarRefolding.refold(StarPeriods.refined(shown.star.studied.visits, 1 / frequency));
  }

  function refoldOnClick({ points, event }) {
    const isSecondClick = event.detail > 1;
    if (isSecondClick) return;
    const [first, last] = StarPlotting.xRange(plot);
    const reach = 10 ** (CLICK_REACH * (last - first));
    const frequency = 1 / points[0].x;
    const peak = StarPeriodogram.peakBetween(shown.spectrum, frequency / reach, frequency * reach);
    // In a zoomed plot, this may be the first half of the double click that resets it.
    const delayMs = StarPlotting.isZoomed(plot) ? StarPlotting.DOUBLE_CLICK_MS : 0;
    waitingClick = setTimeout(refoldOnPeak, delayMs, peak);
  }

  function dropClick() {
    clearTimeout(waitingClick);
  }

  function listPeaks() {
    const { star, spectrum } = shown;
    const apart = Math.max(2 * StarPeriods.DAILY_REACH, 1 / StarCurves.spanDays(star.studied.visits));
    const buttons = StarPeriodogram.highestPeaks(spectrum, LISTED_PEAKS, apart).map((frequency) => {
      const properties = { type: "button", className: "refold", onclick: () => refoldOnPeak(frequency) };
      return Dom.make("button", properties, `${(1 / frequency).toPrecision(4)} d`);
    });
    Dom.byId("star-peaks").replaceChildren(...(buttons.length ? ["Highest peaks:", ...buttons] : []));
  }

  // A line at a period's peak, which for a binary is at half of it. Its label is on one side.
  function markAt(star, period, name, line, side) {
    const waves = StarSeries.wavesPerPeriod(StarSeries.fit(star.studied.visits, period, star.epoch));
    const place = { x0: period / waves, x1: period / waves, yref: "paper", y0: 0, y1: 1 };
    const label = {
      text: waves === 1 ? name : `${name} / 2`,
      textposition: "end",
      textangle: 0,
      xanchor: side === "right" ? "left" : "right",
      yanchor: "top",
      font: { size: 11 },
    };
    return { type: "line", layer: "below", ...place, line, label };
  }

  function marks(star, period) {
    const known = StarPeriods.known(star);
    const isKnownLonger = known > period;
    const shapes = [];
    if (period) shapes.push(markAt(star, period, "this fold", FOLD_LINE, isKnownLonger ? "left" : "right"));
    if (known) shapes.push(markAt(star, known, "known", KNOWN_LINE, isKnownLonger ? "right" : "left"));
    return shapes;
  }

  function mark(period) {
    if (!plot.hidden) StarPlotting.redraw(plot, plot.data, { shapes: marks(shown.star, period) });
  }

  function note(band) {
    const visits = StarWords.count(band.visitCount, "visit");
    if (band.visits.length < StarSeries.MIN_POINTS) return `${band.name} has only ${visits}; it needs ${StarSeries.MIN_POINTS}.`;
    const sampled = band.visits.length < band.visitCount ? `${band.visits.length.toLocaleString("en")} of ` : "";
    return `Lomb-Scargle, of ${sampled}${visits} in ${band.name}. Click a peak to refold; drag to zoom.`;
  }

  // `spectrum` is null for a star with too few visits.
  function draw(star, spectrum, period) {
    shown = { star, spectrum };
    Dom.byId("periodogram-note").textContent = note(star.studied);
    Dom.byId("star-peaks").replaceChildren();
    plot.hidden = spectrum === null;
    if (spectrum === null) return;
    const range = star.searched_days.map(Math.log10);
    const [power] = traces(range);
    const layout = {
      xaxis: StarPlotting.axis("Period (d)", { type: "log", range, tickangle: 0, ...ticks(range) }),
      yaxis: StarPlotting.axis("Power", { range: [0, HEADROOM * Math.max(...power.y) || 1] }),
      hovermode: "x",
      shapes: marks(star, period),
    };
    const listeners = { plotly_click: refoldOnClick, plotly_doubleclick: dropClick, plotly_relayout: followZoom };
    StarPlotting.draw(plot, [power], layout, listeners);
    listPeaks();
  }

  return { draw, mark };
})();
