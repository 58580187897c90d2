// Makes and finds the page's elements. Text always goes in as text, never as HTML.
"use strict";

const Dom = (() => {
  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function byId(id) {
    return document.getElementById(id);
  }

  // Resolves once the browser has drawn what is pending, and handled any key or click.
  function afterPaint() {
    return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }

  return { make, byId, afterPaint };
})();
