// Light curves. A curve is an array of points {time, mag, err}, in order of time.
"use strict";

const StarCurves = (() => {
  // These are the ticks of web/star_data.py.
  const TICKS_PER_DAY = 1e6;
  const TICKS_PER_MAG = 1e4;
  // More points than this are slow to draw or to search, and show no more.
  const MAX_POINTS = 1500;
  // Lehmer's generator, with the constants of Park, Miller and Stockmeyer (1993).
  const RANDOM_MULTIPLIER = 48271;
  const RANDOM_MODULUS = 2147483647;

  function addUp(steps, ticksPerUnit) {
    let ticks = 0;
    return steps.map((step) => {
      ticks += step;
      return ticks / ticksPerUnit;
    });
  }

  // Returns a band of a star's data with its `points`, and the `visits` that periods are tried on.
  function unpack(band, star) {
    const times = addUp(band.time_steps, TICKS_PER_DAY);
    const mags = addUp(band.mag_steps, TICKS_PER_MAG);
    const errs = addUp(band.err_steps, TICKS_PER_MAG);
    const points = times.map((time, i) => ({ time, mag: mags[i], err: errs[i], isClipped: false }));
    for (const i of band.clipped) points[i].isClipped = true;
    const kept = points.filter((point) => !point.isClipped);
    const visits = visitMeans(kept, star.visit_days, star.error_floor_mag);
    return { name: band.band, model: band.model, points, visits: sample(visits), visitCount: visits.length };
  }

  // Points that were taken within minutes share their seeing, so they count as one.
  function visitMeans(points, visitDays, errorFloorMag) {
    const visits = [];
    for (const point of points) {
      const visit = visits.at(-1);
      if (visit && point.time - visit[0].time <= visitDays) visit.push(point);
      else visits.push([point]);
    }
    return visits.map((visit) => ({
      time: weightedMean(visit, "time"),
      mag: weightedMean(visit, "mag"),
      err: Math.sqrt(1 / totalWeight(visit) + errorFloorMag ** 2),
    }));
  }

  function totalWeight(points) {
    return points.reduce((sum, point) => sum + 1 / point.err ** 2, 0);
  }

  function weightedMean(points, quantity) {
    return points.reduce((sum, point) => sum + point[quantity] / point.err ** 2, 0) / totalWeight(points);
  }

  function spanDays(points) {
    return points.at(-1).time - points[0].time;
  }

  // At most MAX_POINTS of the points, always the same. Taking every nth would add aliases.
  function sample(points) {
    if (points.length <= MAX_POINTS) return points;
    const stride = points.length / MAX_POINTS;
    let random = 1;
    return Array.from({ length: MAX_POINTS }, (_, i) => {
      random = (random * RANDOM_MULTIPLIER) % RANDOM_MODULUS;
      const first = Math.floor(i * stride);
      const choices = Math.floor((i + 1) * stride) - first;
      return points[first + (random % choices)];
    });
  }

  function phaseOf(time, period, epoch) {
    const cycles = (time - epoch) / period;
    return cycles - Math.floor(cycles);
  }

  return { unpack, totalWeight, weightedMean, spanDays, sample, phaseOf };
})();
