// The colour of each type of variable: Okabe and Ito's palette, with three of Paul Tol's.
"use strict";

const Colours = (() => {
  const OF_TYPES = new Map([
    ["RRLyr-RRab", "#0072b2"],
    ["RRLyr-RRc", "#d55e00"],
    ["ECL-C", "#009e73"],
    ["ECL-NC", "#cc79a7"],
    ["ECL-ELL", "#999933"],
    ["Cep", "#e69f00"],
    ["T2Cep", "#332288"],
    ["DSCT", "#56b4e9"],
    ["LPV", "#882255"],
    [null, "#000000"],
  ]);
  const OF_OTHER_TYPES = "#555d66";

  function ofType(type) {
    return OF_TYPES.get(type) ?? OF_OTHER_TYPES;
  }

  function swatch(type) {
    const element = Dom.make("span", { className: "swatch" });
    element.style.background = ofType(type);
    return element;
  }

  return { ofType, swatch };
})();
