// The page for one run. Only one page of rows is ever in the document.
/* global data, main, el, svg, time, table */

const [CASE, SOLUTION, STATUS, VERDICT, WALL, CPU, MEMORY, DETAIL, CONTEXT] = Array(9).keys();
const PAGE = 100;
const MOST_LISTED = 500;
const STATUSES = ["fail", "error", "skipped", "pass"];
const { about, rows } = data;
const verdictOf = (row) => row[VERDICT] || "skipped";
const view = {
  text: "",
  verdict: null,
  column: STATUS,
  descending: false,
  page: 0,
  order: [],
  shown: [],
};

const verdicts = new Map();
for (const row of rows) {
  if (!verdicts.has(verdictOf(row)))
    verdicts.set(verdictOf(row), { status: row[STATUS], count: 0 });
  verdicts.get(verdictOf(row)).count += 1;
}

function overview() {
  const share = ([name, { status, count }]) =>
    el("span", { class: status, style: `flex: ${count}`, title: `${count} ${name}` });
  return [
    el("h1", {}, el("span", { class: about.status }, about.outcome), ` ${about.totals}`),
    el("p", { class: "faint" }, about.origin),
    el("div", { class: "bar" }, [...verdicts].map(share)),
  ];
}

function speed() {
  if (!about.speed) return [];
  const { status, sentences, movers } = about.speed;
  return [
    el(
      "div",
      { class: `panel ${status}` },
      sentences.map((text) => el("p", {}, text)),
    ),
    table(["<moved most", "change"], movers),
  ];
}

function baseline() {
  if (!about.baseline) return [];
  const list = ([name, keys]) => {
    const listed = keys.slice(0, MOST_LISTED).map((key) => [key.case, key.solution]);
    const more =
      keys.length > MOST_LISTED && el("p", {}, `… and ${keys.length - MOST_LISTED} more`);
    const body =
      keys.length > 0 &&
      el("div", { class: "scroll" }, table(["<case", "<solution"], listed), more);
    return el(
      "details",
      keys.length > 0 && keys.length <= 10 ? { open: "" } : {},
      el("summary", {}, `${keys.length} ${name}`),
      body,
    );
  };
  return [el("h2", {}, "Against the baseline"), ...about.baseline.map(list)];
}

function groups() {
  const headings = [
    "passed",
    "failed",
    "errors",
    "median",
    "p95",
    "longest",
    "memory",
    "<verdicts",
  ];
  const cells = ([name, counts, times, memory, wrong]) => [
    name,
    ...counts,
    ...times,
    memory,
    el("span", { class: "fail" }, wrong),
  ];
  const worstFirst = (all) =>
    all.length > MOST_LISTED
      ? all.toSorted((a, b) => b[4].length - a[4].length).slice(0, MOST_LISTED)
      : all;
  const one = (group) =>
    el(
      "div",
      { class: group.name === "folder" ? "scroll" : "wide" },
      table([`<${group.name}`, ...headings], worstFirst(group.rows).map(cells)),
    );
  const message = (it) =>
    el(
      "details",
      {},
      el("summary", { class: "fail" }, `${it.name} does not compile`),
      el("pre", {}, it.compile_error),
    );
  return [
    ...about.groups.filter((group) => group.rows.length > 0).map(one),
    ...about.solutions.filter((it) => it.compile_error).map(message),
  ];
}

/** How many cases took how long, on a logarithmic axis. */
function histogram() {
  const timed = rows.filter((row) => row[WALL] > 0);
  if (timed.length === 0) return [];
  const [width, height, left, bottom, top, count] = [1080, 190, 50, 24, 10, 60];
  const logs = timed.map((row) => Math.log10(row[WALL]));
  const low = logs.reduce((a, b) => Math.min(a, b)) - 0.05;
  const span = logs.reduce((a, b) => Math.max(a, b)) + 0.05 - low;
  const bins = Array.from({ length: count }, () => ({ pass: 0, fail: 0, error: 0, all: 0 }));
  timed.forEach((row, index) => {
    const bin = bins[Math.floor(((logs[index] - low) / span) * count)];
    bin[row[STATUS]] += 1;
    bin.all += 1;
  });
  const tallest = Math.max(...bins.map((bin) => bin.all));
  const [pitch, floor] = [(width - left - 30) / count, height - bottom];
  const timeAt = (index) => time(10 ** (low + (span * index) / count));
  const parts = [];
  for (const value of new Set([0, Math.round(tallest / 2), tallest])) {
    const y = floor - (value / tallest) * (floor - top);
    parts.push(
      svg("line", { class: "grid", x1: left, x2: width - 30, y1: y, y2: y }),
      svg("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, value),
    );
  }
  bins.forEach((bin, index) => {
    let y = floor;
    for (const status of ["pass", "fail", "error"].filter((name) => bin[name] > 0)) {
      const size = Math.max(2, (bin[status] / tallest) * (floor - top));
      y -= size;
      const title = svg(
        "title",
        {},
        `${bin[status]} ${status}, ${timeAt(index)} to ${timeAt(index + 1)}`,
      );
      parts.push(
        svg(
          "rect",
          { class: `mark ${status}`, x: left + index * pitch, y, width: pitch - 2, height: size },
          title,
        ),
      );
    }
  });
  for (let index = 0; index <= count; index += 10) {
    parts.push(
      svg(
        "text",
        { x: left + index * pitch, y: height - 6, "text-anchor": "middle" },
        timeAt(index),
      ),
    );
  }
  return [
    el("h2", {}, "Cases by wall time"),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Histogram of wall times" },
      parts,
    ),
  ];
}

const columns = [
  ["case", CASE],
  ["solution", SOLUTION],
  ["verdict", STATUS],
  ["time", WALL],
  ["CPU", CPU],
  ["memory", MEMORY],
  ["detail", DETAIL],
].filter(([, field]) =>
  field === SOLUTION ? about.solutions.length > 1 : rows.some((row) => row[field] !== null),
);
const isNumber = (field) => [WALL, CPU, MEMORY].includes(field);
const results = el("table", { id: "results" });
const pager = el("div", { class: "controls" });
const chips = el("span", { class: "controls" });

function cell(row, field) {
  if (field === STATUS)
    return el("td", { class: `word ${row[STATUS]}` }, el("b", {}, verdictOf(row)));
  if (field === MEMORY)
    return el(
      "td",
      { class: "number" },
      row[MEMORY] === null ? "" : `${(row[MEMORY] / 1024).toFixed(1)} MiB`,
    );
  if (isNumber(field)) return el("td", { class: "number" }, time(row[field]));
  return el(
    "td",
    {},
    row[field],
    field === DETAIL && row[CONTEXT] !== "" && el("pre", {}, row[CONTEXT]),
  );
}

function sort() {
  const rank = (row) => `${STATUSES.indexOf(row[STATUS])}${row[VERDICT]}`;
  // The rows arrive in natural order of case.
  const keys = rows.map((row, index) =>
    view.column === CASE ? index : view.column === STATUS ? rank(row) : (row[view.column] ?? -1),
  );
  const sign = view.descending ? -1 : 1;
  view.order = [...rows.keys()].sort((a, b) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])));
  filter();
}

function filter() {
  const plain = (text) => text.normalize().toLowerCase();
  const wanted = plain(view.text);
  const fits = (row) =>
    (view.verdict === null || verdictOf(row) === view.verdict) &&
    (wanted === "" ||
      plain(`${row[CASE]} ${row[SOLUTION]} ${row[VERDICT]} ${row[DETAIL]}`).includes(wanted));
  view.shown = view.order.filter((index) => fits(rows[index]));
  turnTo(0);
}

function turnTo(page) {
  view.page = page;
  const heading = ([name, field]) => {
    const click = () => {
      view.descending = view.column === field ? !view.descending : isNumber(field);
      view.column = field;
      sort();
    };
    const order = view.column !== field ? "none" : view.descending ? "descending" : "ascending";
    return el(
      "th",
      { class: isNumber(field) ? "number" : "", "aria-sort": order, click },
      el("button", {}, name),
    );
  };
  const [first, end] = [page * PAGE, Math.min((page + 1) * PAGE, view.shown.length)];
  const body = view.shown.slice(first, end).map((index) =>
    el(
      "tr",
      {},
      columns.map(([, field]) => cell(rows[index], field)),
    ),
  );
  results.replaceChildren(
    el("thead", {}, el("tr", {}, columns.map(heading))),
    el("tbody", {}, body),
  );
  const step = (name, to, possible) =>
    el("button", { click: () => turnTo(to), ...(possible ? {} : { disabled: "" }) }, name);
  const range = el(
    "span",
    { id: "range" },
    end === 0 ? "No rows match." : `${first + 1}–${end} of ${view.shown.length}`,
  );
  pager.replaceChildren(
    step("Previous", page - 1, page > 0),
    step("Next", page + 1, end < view.shown.length),
    range,
  );
  const chip = ([name, { status, count }]) => {
    const click = () => {
      view.verdict = view.verdict === name ? null : name;
      filter();
    };
    return el(
      "button",
      { class: status, "aria-pressed": view.verdict === name, click },
      `${count} ${name}`,
    );
  };
  chips.replaceChildren(...[...verdicts].map(chip));
}

const input = (event) => {
  view.text = event.target.value;
  filter();
};
const search = el("input", {
  type: "search",
  placeholder: "Filter by case, solution or detail",
  "aria-label": "Filter",
  input,
});
main.append(...overview(), ...speed(), ...groups(), ...baseline(), ...histogram());
main.append(
  el("h2", {}, "Cases"),
  el("div", { class: "controls" }, search, chips),
  el("div", { class: "wide" }, results),
  pager,
);
sort();
