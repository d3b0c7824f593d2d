// What every page starts with. Text only ever enters a page as a text node.
/* exported data, main, el, svg, time, table */

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child !== null && child !== false) node.append(child);
  return node;
}

function el(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Microseconds, to three digits in the unit that suits them. */
function time(us) {
  if (us === null) return "";
  const [value, unit] = us < 999.5 ? [us, "µs"] : us < 999500 ? [us / 1e3, "ms"] : [us / 1e6, "s"];
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

/** A heading that starts with "<" is aligned left. */
function table(headings, rows) {
  const align = (column) => ({ class: headings[column].startsWith("<") ? "" : "number" });
  const head = headings.map((name, column) => el("th", align(column), name.replace("<", "")));
  const body = rows.map((row) =>
    el(
      "tr",
      {},
      row.map((cell, column) => el("td", align(column), cell)),
    ),
  );
  return el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
}
