// Small canvas charts, for the vetting page and the site of a release.
"use strict";

const BLUE = "#0072b2", RED = "#d55e00";

function element(tag, text = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function extent(values) {
  if (values.length === 0) return [0, 1];
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const margin = 0.07 * (high - low) || 0.1;
  return [low - margin, high + margin];
}

function ticks([from, to]) {
  const low = Math.min(from, to), high = Math.max(from, to);
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((size) => (high - low) / (size * power) <= 6);
  const found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) found.push(+(n * step).toPrecision(8));
  return found;
}

// Clears the canvas, draws its axes, and returns functions that draw in the data's units.
function chart(canvas, xRange, yRange, xLabel, yLabel) {
  const width = canvas.clientWidth, height = canvas.clientHeight, scale = window.devicePixelRatio;
  canvas.width = width * scale;
  canvas.height = height * scale;
  const pen = canvas.getContext("2d"), left = 58, right = width - 14, top = 8, bottom = height - 38;
  const x = (value) => left + ((right - left) * (value - xRange[0])) / (xRange[1] - xRange[0]);
  const y = (value) => bottom - ((bottom - top) * (value - yRange[0])) / (yRange[1] - yRange[0]);
  pen.scale(scale, scale);
  Object.assign(pen, { font: "12px system-ui", textAlign: "center", textBaseline: "middle" });
  for (const tick of ticks(xRange)) {
    pen.fillText(tick, x(tick), bottom + 12);
    pen.fillRect(x(tick), bottom - 4, 1, 4);
  }
  for (const tick of ticks(yRange)) {
    pen.fillText(tick, left - 20, y(tick));
    pen.fillRect(left, y(tick), 4, 1);
  }
  pen.fillText(xLabel, (left + right) / 2, height - 9);
  pen.rotate(-Math.PI / 2);
  pen.fillText(yLabel, -(top + bottom) / 2, 8);
  pen.rotate(Math.PI / 2);
  pen.rect(left, top, right - left, bottom - top);
  pen.stroke();
  pen.clip();
  return {
    dot(across, up, colour) {
      pen.fillStyle = colour;
      pen.beginPath();
      pen.arc(x(across), y(up), 2.3, 0, 7);
      pen.fill();
    },
    line(xs, ys, colour, lineWidth) {
      Object.assign(pen, { strokeStyle: colour, lineWidth });
      pen.beginPath();
      xs.forEach((across, i) => pen.lineTo(x(across), y(ys[i])));
      pen.stroke();
    },
  };
}

// Each point of the star at each of the places that `placesOf(index)` gives. Clipped ones are red.
function drawPoints(canvas, star, xRange, xLabel, placesOf) {
  const clipped = new Set(star.clipped), mags = star.mag.map((mmag) => mmag / 1000);
  const yRange = extent(mags.filter((_, i) => !clipped.has(i))).reverse();
  const plot = chart(canvas, xRange, yRange, xLabel, `${star.band} (mag)`);
  mags.forEach((mag, i) => placesOf(i).forEach((x) => plot.dot(x, mag, clipped.has(i) ? RED : BLUE)));
  return plot;
}

function drawFolded(canvas, star) {
  const phase = (i) => (star.phase[i] % 1000) / 1000;
  const plot = drawPoints(canvas, star, [0, 2], star.model.length ? "Phase" : "No period", (i) => (
    star.model.length ? [phase(i), phase(i) + 1] : []
  ));
  const model = [...star.model, ...star.model, star.model[0]];
  plot.line(model.map((_, i) => i / star.model.length), model.map((mmag) => mmag / 1000), "#000", 1.4);
}
