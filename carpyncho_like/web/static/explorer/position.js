// Reads a position on the sky as people write it, and measures angles between positions.
"use strict";

const Position = (() => {
  const DEGREES_PER_HOUR = 15;
  const ARCSEC_PER_DEGREE = 3600;
  const RADIANS_PER_DEGREE = Math.PI / 180;
  // As in a name made from a position: J180300.72-305150.4
  const COMPACT = /^(\d\d)(\d\d)(\d\d(?:\.\d*)?)\s*([+-]\d\d)(\d\d)(\d\d(?:\.\d*)?)$/;
  const NUMBER = /\d+\.?\d*|\.\d+/g;
  const PART = /[+-]?\s*[\d.]+[^\d.+-]*/g;
  const ANGLE = /^[+-]?\s*(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[\s:hdms°'"]+|$)){1,3}$/;

  function tidied(text) {
    return text
      .toLowerCase()
      .replace(/[−–]/g, "-")
      .replace(/[′’]/g, "'")
      .replace(/[″”]/g, '"')
      .replace(/\b(ra|dec?)\s*[=:]?\s*(?=[\d+-])|^\s*j\s*(?=\d)|[()]/g, " ")
      .replace(/deg|º/g, "d")
      .trim()
      .replace(COMPACT, "$1 $2 $3 $4 $5 $6");
  }

  // A comma or the declination's sign parts the two angles. Without either, each has half of the numbers.
  function splitAngles(text) {
    const angles = text.split(/\s*[,;]\s*|(?<=[^\s,;])\s*(?=[+-])/);
    if (angles.length > 1) return angles;
    const words = text.split(/\s+/);
    if (words.length === 2) return words;
    const parts = text.match(PART) ?? [];
    if (parts.join("") !== text) return [];
    const half = Math.ceil(parts.length / 2);
    return [parts.slice(0, half).join(""), parts.slice(half).join("")];
  }

  // In the unit of its first number, or NaN.
  function readAngle(text) {
    if (!ANGLE.test(text)) return NaN;
    const numbers = text.match(NUMBER).map(Number);
    const [whole, minutes = 0, seconds = 0] = numbers;
    const hasInnerFraction = !numbers.slice(0, -1).every(Number.isInteger);
    if (hasInnerFraction || minutes >= 60 || seconds >= 60) return NaN;
    // The sign is read from the text, since -00 30 is south.
    return (text.startsWith("-") ? -1 : 1) * (whole + minutes / 60 + seconds / 3600);
  }

  function isInHours(ra) {
    if (/[d°]/.test(ra)) return false;
    return ra.includes("h") || ra.match(NUMBER)?.length > 1;
  }

  // Returns {ra, dec} in degrees, or null.
  function parse(text) {
    const angles = splitAngles(tidied(text));
    if (angles.length !== 2) return null;
    const ra = readAngle(angles[0]) * (isInHours(angles[0]) ? DEGREES_PER_HOUR : 1);
    const dec = readAngle(angles[1]);
    return ra >= 0 && ra <= 360 && Math.abs(dec) <= 90 ? { ra, dec } : null;
  }

  // Whether text that is neither a name nor a position was meant as a position.
  function isAttempted(text) {
    return /^[+-]?\d+([\s,:h°]|\.\d)/.test(tidied(text));
  }

  // By the haversine, which stays exact for small angles.
  function separationArcsec(centre, ra, dec) {
    const haversine = (degrees) => Math.sin((degrees * RADIANS_PER_DEGREE) / 2) ** 2;
    const cosines = Math.cos(centre.dec * RADIANS_PER_DEGREE) * Math.cos(dec * RADIANS_PER_DEGREE);
    const sum = haversine(dec - centre.dec) + cosines * haversine(ra - centre.ra);
    return ((2 * Math.asin(Math.sqrt(Math.min(sum, 1)))) / RADIANS_PER_DEGREE) * ARCSEC_PER_DEGREE;
  }

  return { ARCSEC_PER_DEGREE, parse, isAttempted, separationArcsec };
})();
