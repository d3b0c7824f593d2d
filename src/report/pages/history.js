// The page for the history: one plot and one table for each solution.
/* global data, main, el, svg, time, table */

const styleOf = (point) => (!point.changed ? "accent" : point.slower ? "fail" : "pass");

function plot(all) {
  const points = all.filter((point) => point.trend);
  if (points.length === 0) return el("p", {}, "No run passed every case, so there are no times.");
  const [width, height, left, right, top, bottom] = [1080, 340, 60, 60, 30, 30];
  // One wild interval must not flatten the rest.
  const clip = (point, edge) =>
    Math.min(Math.max(point.trend[edge], point.trend.ratio / 2), point.trend.ratio * 2);
  const low = Math.log(points.reduce((least, point) => Math.min(least, clip(point, "low")), 0.95));
  const high = Math.log(points.reduce((most, point) => Math.max(most, clip(point, "high")), 1.05));
  const x = (index) =>
    left +
    30 +
    (points.length === 1 ? 0.5 : index / (points.length - 1)) * (width - left - right - 30);
  const y = (ratio) => top + ((high - Math.log(ratio)) / (high - low)) * (height - top - bottom);
  const path = (level) => points.map((point, index) => `${x(index)},${y(level(point))}`);
  const parts = [];
  for (let step = 0; step <= 4; step += 1) {
    const ratio = Math.exp(low + ((high - low) * step) / 4);
    parts.push(
      svg("line", { class: "grid", x1: left, x2: width - 10, y1: y(ratio), y2: y(ratio) }),
    );
    parts.push(
      svg("text", { x: left - 6, y: y(ratio) + 4, "text-anchor": "end" }, `${ratio.toFixed(2)}×`),
    );
  }
  const outline = [
    ...path((point) => clip(point, "high")),
    ...path((point) => clip(point, "low")).reverse(),
  ];
  parts.push(svg("polygon", { class: "band", points: outline.join(" ") }));
  parts.push(
    svg("polyline", { class: "trend", points: path((point) => point.trend.ratio).join(" ") }),
  );
  const every = Math.ceil(points.length / 12);
  points.forEach((point, index) => {
    const [cx, cy] = [x(index), y(point.trend.ratio)];
    if (point.broken) {
      const between = (cx + x(index - 1)) / 2;
      parts.push(
        svg("line", { class: "break", x1: between, x2: between, y1: top, y2: height - bottom }),
      );
      parts.push(
        svg("text", { class: "mark error", x: between + 4, y: height - bottom - 6 }, point.basis),
      );
    }
    const title = svg("title", {}, `${point.label} ${point.subject}\n${point.step ?? point.basis}`);
    parts.push(
      svg(
        "circle",
        {
          class: `mark ${styleOf(point)}`,
          cx,
          cy,
          r: point.changed ? 7 : points.length > 100 ? 1.5 : 3.5,
        },
        title,
      ),
    );
    if (point.changed)
      parts.push(
        svg(
          "text",
          { class: `mark change ${styleOf(point)}`, x: cx, y: cy - 13, "text-anchor": "middle" },
          point.label,
        ),
      );
    if (index % every === 0)
      parts.push(svg("text", { x: cx, y: height - 8, "text-anchor": "middle" }, point.label));
  });
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Time over commits" },
    parts,
  );
}

main.append(
  el("h1", {}, "Speed across commits"),
  el(
    "p",
    { class: "faint" },
    "Time against the first run, with its 99% interval. Lower is faster.",
  ),
);
for (const { name, caveats, points } of data) {
  const change = (point) =>
    el(
      "div",
      { class: `panel ${styleOf(point)}` },
      el("p", {}, el("b", {}, point.label), ` ${point.step}: ${point.subject}`),
    );
  const row = (point) => [
    el("span", { class: "word" }, point.label),
    point.subject,
    time(point.time),
    point.trend ? `${point.trend.ratio.toFixed(3)}×` : "",
    el("span", { class: point.changed ? styleOf(point) : "" }, point.step ?? ""),
    el("span", { class: "word" }, point.basis),
  ];
  main.append(
    el("h2", {}, name),
    plot(points),
    ...points.filter((point) => point.changed).map(change),
  );
  main.append(...caveats.map((text) => el("p", { class: "error" }, text)));
  main.append(
    el(
      "div",
      { class: "wide" },
      table(
        ["<commit", "<subject", "per case", "trend", "step", "<basis"],
        points.toReversed().map(row),
      ),
    ),
  );
}
