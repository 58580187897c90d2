// Fourier series, which say how well a trial period folds a curve.
// A model is {level, waves}, and its waves run sin 1, cos 1, sin 2, ..., as in the star's data.
"use strict";

const StarSeries = (() => {
  // Enough for the narrow eclipses of a detached binary.
  const MAX_HARMONICS = 10;
  const MIN_POINTS = 6;
  const POINTS_PER_HARMONIC = 6;
  // Harmonic k is held near zero, within this many times the curve's scatter over k. That keeps
  // the series from swinging in a gap between the phases.
  const PRIOR_IN_SCATTERS = 3;
  const MODEL_PHASES = Array.from({ length: 200 }, (_, i) => i / 200);
  // Keeps a curve with no scatter from dividing by zero.
  const TINY_CHI2 = 1e-9;

  // The terms 1, sin 1, cos 1, sin 2, ... at a phase.
  function termsAt(phase, harmonics) {
    const terms = [1];
    for (let k = 1; k <= harmonics; k++) {
      terms.push(Math.sin(2 * Math.PI * k * phase), Math.cos(2 * Math.PI * k * phase));
    }
    return terms;
  }

  function magAt(model, phase) {
    const terms = termsAt(phase, model.waves.length / 2);
    return model.waves.reduce((mag, wave, i) => mag + wave * terms[i + 1], model.level);
  }

  function faintestPhase(model) {
    const mags = MODEL_PHASES.map((phase) => magAt(model, phase));
    return MODEL_PHASES[mags.indexOf(Math.max(...mags))];
  }

  // 2 if the light makes two waves in each period, as a binary's does, and else 1.
  function wavesPerPeriod(model) {
    const [sin1, cos1, sin2 = 0, cos2 = 0] = model.waves;
    return Math.hypot(sin2, cos2) > Math.hypot(sin1, cos1) ? 2 : 1;
  }

  // The lower half of the matrix, and the right side, of least squares about the mean magnitude.
  function normalEquations(points, mean, period, epoch, harmonics) {
    const size = 2 * harmonics + 1;
    const matrix = Array.from({ length: size }, () => new Float64Array(size));
    const right = new Float64Array(size);
    for (const point of points) {
      const terms = termsAt(StarCurves.phaseOf(point.time, period, epoch), harmonics);
      for (let i = 0; i < size; i++) {
        const weighted = terms[i] / point.err ** 2;
        right[i] += weighted * (point.mag - mean);
        for (let j = 0; j <= i; j++) matrix[i][j] += weighted * terms[j];
      }
    }
    return { matrix, right };
  }

  // Cholesky's method, in place. Afterwards right[i]^2 is the chi-square that term i removes.
  function factorise({ matrix, right }) {
    for (let i = 0; i < right.length; i++) {
      for (let j = 0; j <= i; j++) {
        for (let k = 0; k < j; k++) matrix[i][j] -= matrix[i][k] * matrix[j][k];
        matrix[i][j] = i === j ? Math.sqrt(matrix[i][i]) : matrix[i][j] / matrix[j][j];
      }
      for (let k = 0; k < i; k++) right[i] -= matrix[i][k] * right[k];
      right[i] /= matrix[i][i];
    }
  }

  // The coefficients of the fit that has only the first `size` terms.
  function solve({ matrix, right }, size) {
    const coefficients = Array.from(right.subarray(0, size));
    for (let i = size - 1; i >= 0; i--) {
      for (let k = i + 1; k < size; k++) coefficients[i] -= matrix[k][i] * coefficients[k];
      coefficients[i] /= matrix[i][i];
    }
    return coefficients;
  }

  // The number of harmonics with the lowest Bayesian information criterion, for unknown noise.
  function bestLength(removed, constantChi2, count) {
    let best = { bic: Infinity };
    let chi2 = constantChi2;
    for (let size = 3; size <= removed.length; size += 2) {
      chi2 = Math.max(chi2 - removed[size - 2] ** 2 - removed[size - 1] ** 2, TINY_CHI2);
      const bic = count * Math.log(chi2 / constantChi2) + size * Math.log(count);
      if (bic < best.bic) best = { bic, size, chi2 };
    }
    return best;
  }

  // Returns a model with phases from `epoch`, or null if there are too few points. Its `explained`
  // share of the variance and its `scatterMag` allow for the number of terms. A lower `bic` is better.
  function fit(points, period, epoch, maxHarmonics = MAX_HARMONICS) {
    const count = points.length;
    if (count < MIN_POINTS) return null;
    const mean = StarCurves.weightedMean(points, "mag");
    const weight = StarCurves.totalWeight(points);
    const constantChi2 = points.reduce((sum, point) => sum + ((point.mag - mean) / point.err) ** 2, TINY_CHI2);
    const harmonics = Math.min(maxHarmonics, Math.floor(count / POINTS_PER_HARMONIC));

    const equations = normalEquations(points, mean, period, epoch, harmonics);
    const priorMag = PRIOR_IN_SCATTERS * Math.sqrt(constantChi2 / weight);
    for (let i = 1; i <= 2 * harmonics; i++) equations.matrix[i][i] += (Math.ceil(i / 2) / priorMag) ** 2;
    factorise(equations);

    const { bic, size, chi2 } = bestLength(equations.right, constantChi2, count);
    const [offset, ...waves] = solve(equations, size);
    const chi2PerPoint = chi2 / (count - size);
    return {
      kind: "trial",
      level: mean + offset,
      waves,
      bic,
      explained: Math.max(0, 1 - chi2PerPoint / (constantChi2 / (count - 1))),
      scatterMag: Math.sqrt((chi2PerPoint * count) / weight),
    };
  }

  return { MIN_POINTS, magAt, faintestPhase, wavesPerPeriod, fit };
})();
