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
  if (data.source.notes.length) {
    const texts = data.source.texts.map(([title, text]) => panel(title, text));
    main.append(el("h2", {}, "In the source"), ...paragraphs(data.source.notes), el("div", { class: "texts" }, texts));
  }
} else {
  main.append(
    el("h1", {}, el("span", { class: "pass" }, "No fault found"), ` in ${data.solution}`),
    el("p", {}, data.passed[0].toUpperCase() + data.passed.slice(1)),
  );
}
main.append(...paragraphs(data.method, { class: "faint" }));
