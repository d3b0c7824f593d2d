// The smallest failing input of a problem that is not built in.
/* global data, main, el */

/** `text`, with its first word that `other` does not have in the same place marked. */
function marked(text, other) {
  const theirs = other.match(/\S+/g) ?? [];
  const first = [...text.matchAll(/\S+/g)].find((word, at) => word[0] !== theirs[at]);
  if (!first) return [text];
  return [text.slice(0, first.index), el("mark", {}, first[0]), text.slice(first.index + first[0].length)];
}

function panel(title, content) {
  return el("section", {}, el("h3", {}, title), el("pre", {}, content));
}

function paragraphs(lines, attributes = {}) {
  return lines.map((line) => el("p", attributes, line));
}

/** A sentence on the source, above its lines of code. A diff's lines start with - or +. */
function remark({ heading, text, code }) {
  const line = (text) => el("div", { class: { "-": "fail", "+": "pass" }[text[0]] ?? "" }, text);
  const lines = code.length > 0 && el("pre", { class: "code" }, code.map(line));
  return el("div", {}, el("p", {}, el("b", {}, heading), `: ${text}`), lines);
}

const { fault } = data;
if (fault) {
  const printed = data.marks ? marked(fault.actual, fault.expected) : [fault.actual];
  main.append(
    el("h1", {}, el("span", { class: "fail" }, fault.verdict), ` ${data.solution}`),
    el("div", { class: "panel fail" }, el("p", {}, fault.detail), !!fault.context && el("pre", {}, fault.context)),
    el("h2", {}, `Smallest failing input: ${fault.heading}`),
    el(
      "div",
      { class: "texts" },
      panel("Input", fault.input),
      panel("Expected", fault.expected),
      panel("Printed", fault.actual ? printed : el("i", { class: "faint" }, "nothing")),
    ),
    ...paragraphs(fault.findings),
  );
  if (data.source.length) main.append(el("h2", {}, "In the source"), ...data.source.map(remark));
} else {
  main.append(
    el("h1", {}, el("span", { class: "pass" }, "No fault found"), ` in ${data.solution}`),
    el("p", {}, data.passed[0].toUpperCase() + data.passed.slice(1)),
  );
}
if (data.method.length) main.append(el("h2", {}, "The search"), ...paragraphs(data.method));
