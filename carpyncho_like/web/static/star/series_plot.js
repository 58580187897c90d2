// The time series. Of a long curve it shows a sample, and more of the points as one zooms in.
"use strict";

const StarTimeSeries = (() => {
  const MARGIN_OF_SPAN = 0.02;
  let band = null;

  function traces(points) {
    const shown = StarCurves.sample(points);
    let note = `${band.name}, ${StarWords.count(band.points.length, "point")}.`;
    if (shown.length < points.length) note += ` ${shown.length.toLocaleString("en")} are shown; zoom in for more.`;
    Dom.byId("series-note").textContent = note;
    return StarPlotting.pointTraces(shown.map((point) => ({ ...point, x: point.time })), band, ".4f");
  }

  function followZoom() {
    const isWhole = StarCurves.sample(band.points) === band.points;
    if (isWhole) return;
    const plot = Dom.byId("series-plot");
    const [first, last] = StarPlotting.xRange(plot);
    const inView = band.points.filter((point) => point.time >= first && point.time <= last);
    StarPlotting.redraw(plot, traces(inView));
  }

  function draw(star) {
    band = star.studied;
    const { points } = band;
    const margin = MARGIN_OF_SPAN * (StarCurves.spanDays(points) || 1);
    const range = [points[0].time - margin, points.at(-1).time + margin];
    const layout = {
      xaxis: StarPlotting.axis(star.time_label, { range, exponentformat: "none", tickformat: "~f" }),
      yaxis: StarPlotting.magAxis(StarCurves.sample(points)),
    };
    StarPlotting.draw(Dom.byId("series-plot"), traces(points), layout, { plotly_relayout: followZoom });
  }

  return { draw };
})();
