// The page that steps through one game.
/* global data, main, el */

const [ROW, COLUMN, FACING, STUNNED, SCORE] = [1, 2, 3, 4, 5];
/** How many cells across the close view is. */
const CLOSE = 15;
const PIXELS = 1200;
const last = data.turns.length - 1;
const state = { turn: data.start, close: data.size > 25 && data.trees.length > 0, timer: null };

const canvas = el("canvas", {
  width: PIXELS,
  height: PIXELS,
  role: "img",
  "aria-label": "The board",
});
const slider = el("input", {
  type: "range",
  min: 0,
  max: last,
  "aria-label": "Turn",
  input: () => show(Number(slider.value)),
});
const title = el("h2", { id: "turn" });
const events = el("ol", { id: "events", class: "scroll" });
const scores = el("div", { id: "scores", class: "scores" });
const play = el("button", { click: togglePlay }, "Play");
const zoom = el("button", { click: toggleZoom });

function posesAfter(turn) {
  const poses = [];
  for (const { changes } of data.turns.slice(0, turn + 1))
    for (const change of changes) poses[change[0]] = change;
  return poses;
}

/** A canvas cannot read the style sheet's colours by itself. */
function colour(name) {
  canvas.style.color = `var(--${name})`;
  return getComputedStyle(canvas).color;
}

function draw(poses, before) {
  const pen = canvas.getContext("2d");
  const [paper, line, faint, accent, pass, fail, error] = [
    "paper",
    "line",
    "faint",
    "accent",
    "pass",
    "fail",
    "error",
  ].map(colour);
  const side = state.close ? CLOSE : data.size;
  const first = (field) =>
    Math.min(Math.max(poses[0][field] - (side >> 1), 1), data.size - side + 1);
  const [top, left, margin] = [first(ROW), first(COLUMN), 56];
  const cell = (PIXELS - margin - 8) / side;
  const centre = (row, column) => [
    margin + (column - left + 0.5) * cell,
    margin + (row - top + 0.5) * cell,
  ];
  const inView = (row, column) =>
    row >= top && row < top + side && column >= left && column < left + side;
  const square = (style, alpha, inset) => (at) => {
    if (!inView(...at)) return;
    const [x, y] = centre(...at);
    Object.assign(pen, { fillStyle: style, globalAlpha: alpha });
    pen.fillRect(x - cell / 2 + inset, y - cell / 2 + inset, cell - 2 * inset, cell - 2 * inset);
    pen.globalAlpha = 1;
  };
  const write = (text, x, y, size, style) => {
    Object.assign(pen, {
      font: `600 ${size}px system-ui, sans-serif`,
      fillStyle: style,
      textAlign: "center",
      textBaseline: "middle",
    });
    pen.fillText(text, x, y);
  };

  pen.clearRect(0, 0, PIXELS, PIXELS);
  for (let at = 0; at <= side; at += 1) {
    pen.fillStyle = line;
    if (cell > 6 || at % side === 0) {
      pen.fillRect(margin + at * cell - 1, margin, 2, side * cell);
      pen.fillRect(margin, margin + at * cell - 1, side * cell, 2);
    }
    if (at < side && at % Math.ceil(side / 20) === 0) {
      write(left + at, centre(top, left + at)[0], margin / 2, 26, faint);
      write(top + at, margin / 2, centre(top + at, left)[1], 26, faint);
    }
  }
  data.turns[state.turn].lit.forEach(square(error, 0.35, 0));
  data.trees.forEach(square(pass, 0.45, cell * 0.08));

  const crowds = Map.groupBy(
    poses.filter((pose) => inView(pose[ROW], pose[COLUMN])),
    (pose) => pose[ROW] * 1024 + pose[COLUMN],
  );
  for (const [piece, row, column] of state.turn > 0 ? data.turns[state.turn].changes : []) {
    if (!inView(row, column) || !inView(before[piece][ROW], before[piece][COLUMN])) continue;
    Object.assign(pen, {
      strokeStyle: piece === 0 ? fail : accent,
      lineWidth: Math.max(2, cell / 14),
      lineCap: "round",
      globalAlpha: 0.4,
    });
    pen.beginPath();
    pen.moveTo(...centre(before[piece][ROW], before[piece][COLUMN]));
    pen.lineTo(...centre(row, column));
    pen.stroke();
    pen.globalAlpha = 1;
  }
  for (const crowd of crowds.values()) {
    const [pose] = crowd;
    const [x, y] = centre(pose[ROW], pose[COLUMN]);
    const [name, mark] = data.pieces[pose[0]];
    const radius = cell * (pose[FACING] === null ? 0.44 : 0.29);
    pen.fillStyle = pose[0] === 0 ? fail : pose[STUNNED] ? faint : accent;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    for (const facing of new Set(crowd.map((one) => one[FACING]).filter((it) => it !== null))) {
      const corner = (turn, reach) => [
        x + reach * Math.sin((facing / 2 + turn) * Math.PI),
        y - reach * Math.cos((facing / 2 + turn) * Math.PI),
      ];
      pen.beginPath();
      for (const point of [corner(0, cell * 0.48), corner(0.2, radius), corner(-0.2, radius)])
        pen.lineTo(...point);
      pen.fill();
    }
    const label =
      pose[0] !== 0 && crowd.length > 1 ? `×${crowd.length}` : mark || name.split(" ").pop();
    if (cell > 18)
      write(label, x, y + radius * 0.06, radius * Math.min(1.2, 2.9 / label.length), paper);
  }
}

function show(turn) {
  state.turn = Math.min(Math.max(turn, 0), last);
  const [poses, before] = [posesAfter(state.turn), posesAfter(Math.max(state.turn - 1, 0))];
  slider.value = state.turn;
  zoom.textContent = state.close ? "Whole board" : "Zoom in";
  title.textContent =
    state.turn === 0 ? `Start, before turn 1 of ${last}` : `Turn ${state.turn} of ${last}`;
  events.replaceChildren(...data.turns[state.turn].events.map((text) => el("li", {}, text)));
  const score = (pose) => {
    const gain = pose[SCORE] - before[pose[0]][SCORE];
    const note = pose[ROW] === 0 ? " out" : pose[STUNNED] ? " stunned" : "";
    const name = el("span", {}, data.pieces[pose[0]][0], el("small", { class: "faint" }, note));
    return el(
      "div",
      {},
      name,
      el(
        "span",
        {},
        gain > 0 && el("small", { class: "pass" }, `+${gain} `),
        el("b", {}, pose[SCORE]),
      ),
    );
  };
  scores.replaceChildren(...poses.filter((pose) => pose[SCORE] !== null).map(score));
  draw(poses, before);
  if (state.turn === last && state.timer !== null) togglePlay();
}

function togglePlay() {
  clearInterval(state.timer);
  const starts = state.timer === null;
  if (starts && state.turn === last) show(0);
  state.timer = starts ? setInterval(() => show(state.turn + 1), 500) : null;
  play.textContent = starts ? "Pause" : "Play";
}

function toggleZoom() {
  state.close = !state.close;
  show(state.turn);
}

document.addEventListener("keydown", (event) => {
  const by = {
    ArrowLeft: -1,
    ArrowRight: 1,
    PageUp: -10,
    PageDown: 10,
    Home: -Infinity,
    End: Infinity,
  }[event.key];
  if (by === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(state.turn + by);
});

const step = (name, by) => el("button", { click: () => show(state.turn + by) }, name);
const key =
  data.trees.length > 0
    ? "Green squares are trees, and amber ones are in sight."
    : "Grey is stunned, and amber is where someone landed.";
main.append(el("h1", {}, `Replay: ${data.game}`));
if (data.notes.length > 0)
  main.append(
    el(
      "div",
      { class: "panel fail" },
      data.notes.map((text) => el("p", {}, text)),
    ),
  );
main.append(
  el(
    "div",
    { class: "controls" },
    step("Back", -1),
    step("Next", 1),
    play,
    slider,
    data.size > CLOSE && zoom,
  ),
  el(
    "div",
    { class: "stage" },
    el(
      "div",
      {},
      canvas,
      el(
        "p",
        { class: "faint" },
        `${key} Keys: ← → for a turn, Page Up and Down for ten, Home and End.`,
      ),
    ),
    el(
      "div",
      {},
      title,
      events,
      el("h2", {}, "Scores"),
      scores,
      el("p", { class: "faint" }, `The answer is ${data.answer}.`),
    ),
  ),
);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show(state.turn));
show(state.turn);
