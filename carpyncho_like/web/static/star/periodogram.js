// The weighted, floating-mean Lomb-Scargle periodogram of Zechmeister & Kürster (2009).
// A grid is {low, step, size}, in cycles a day. A spectrum is a grid with its `power`.
"use strict";

const StarPeriodogram = (() => {
  // A peak is about 1 / span wide.
  const STEPS_PER_PEAK = 5;
  const MIN_FREQUENCIES = 500;
  const MAX_FREQUENCIES = 4e6;
  // So many points times frequencies take about 10 ms, after which the page gets a turn.
  const WORK_PER_SLICE = 2e6;
  // Where all points share one phase, the power would be 0/0.
  const RIDGE = 1e-12;

  function gridFor(points, low, high) {
    const needed = Math.ceil((high - low) * StarCurves.spanDays(points) * STEPS_PER_PEAK);
    const size = Math.min(Math.max(needed, MIN_FREQUENCIES), MAX_FREQUENCIES);
    return { low, step: (high - low) / (size - 1), size };
  }

  function frequencyAt(grid, index) {
    return grid.low + grid.step * index;
  }

  // The nearest index that the grid has.
  function indexAt(grid, frequency) {
    return Math.min(Math.max(Math.round((frequency - grid.low) / grid.step), 0), grid.size - 1);
  }

  // The share of the curve's variance that a sine explains, at each frequency of the grid.
  function powerOn(points, grid) {
    const total = StarCurves.totalWeight(points);
    const mean = StarCurves.weightedMean(points, "mag");
    const weight = Float64Array.from(points, (point) => 1 / point.err ** 2 / total);
    const signal = weight.map((share, i) => share * (points[i].mag - mean));
    const variance = signal.reduce((sum, value, i) => sum + value * (points[i].mag - mean), RIDGE);

    // From one frequency to the next, each point's wave turns by a fixed angle.
    const angle = Float64Array.from(points, (point) => 2 * Math.PI * (point.time - points[0].time));
    const cos = angle.map((radians) => Math.cos(radians * grid.low));
    const sin = angle.map((radians) => Math.sin(radians * grid.low));
    const turnCos = angle.map((radians) => Math.cos(radians * grid.step));
    const turnSin = angle.map((radians) => Math.sin(radians * grid.step));

    const power = new Float32Array(grid.size);
    for (let j = 0; j < grid.size; j++) {
      let c = 0, s = 0, yc = 0, ys = 0, cosSquared = 0, cosSin = 0;
      for (let i = 0; i < weight.length; i++) {
        const cosine = cos[i];
        const sine = sin[i];
        c += weight[i] * cosine;
        s += weight[i] * sine;
        yc += signal[i] * cosine;
        ys += signal[i] * sine;
        cosSquared += weight[i] * cosine * cosine;
        cosSin += weight[i] * cosine * sine;
        cos[i] = cosine * turnCos[i] - sine * turnSin[i];
        sin[i] = sine * turnCos[i] + cosine * turnSin[i];
      }
      const cc = cosSquared - c * c + RIDGE;
      const ss = 1 - cosSquared - s * s + RIDGE;
      const cs = cosSin - c * s;
      power[j] = (ss * yc * yc + cc * ys * ys - 2 * cs * yc * ys) / ((cc * ss - cs * cs) * variance);
    }
    return power;
  }

  // Resolves to the spectrum between two periods, or to null once `isWanted` says no.
  async function compute(points, [shortestDays, longestDays], isWanted) {
    const grid = gridFor(points, 1 / longestDays, 1 / shortestDays);
    const power = new Float32Array(grid.size);
    const sliceSize = Math.ceil(WORK_PER_SLICE / points.length);
    for (let first = 0; first < grid.size; first += sliceSize) {
      const size = Math.min(sliceSize, grid.size - first);
      power.set(powerOn(points, { low: frequencyAt(grid, first), step: grid.step, size }), first);
      await new Promise((resolve) => setTimeout(resolve));
      if (!isWanted()) return null;
    }
    return { ...grid, power };
  }

  function highestIndex(power, first, last) {
    let highest = first;
    for (let i = first + 1; i <= last; i++) if (power[i] > power[highest]) highest = i;
    return highest;
  }

  // The frequency with most power between two others.
  function highestBetween(points, low, high) {
    const grid = gridFor(points, low, high);
    return frequencyAt(grid, highestIndex(powerOn(points, grid), 0, grid.size - 1));
  }

  // The top of the highest peak that reaches between two frequencies.
  function peakBetween(spectrum, low, high) {
    const { power } = spectrum;
    let top = highestIndex(power, indexAt(spectrum, low), indexAt(spectrum, high));
    while (power[top + 1] > power[top]) top++;
    while (power[top - 1] > power[top]) top--;
    return frequencyAt(spectrum, top);
  }

  // The frequencies of the highest peaks, each further than `apart` from any higher one.
  function highestPeaks(spectrum, count, apart) {
    const left = spectrum.power.slice();
    const peaks = [];
    while (peaks.length < count) {
      const top = highestIndex(left, 0, left.length - 1);
      if (!(left[top] > 0)) break;
      const frequency = frequencyAt(spectrum, top);
      peaks.push(frequency);
      left.fill(0, indexAt(spectrum, frequency - apart), indexAt(spectrum, frequency + apart) + 1);
    }
    return peaks;
  }

  return { frequencyAt, indexAt, powerOn, compute, highestIndex, highestBetween, peakBetween, highestPeaks };
})();
