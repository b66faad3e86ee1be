// Wires the viewer's buttons, keys and address to the view and the editor.
import { Editor, replacePart } from "./editor.js";
import { SignalView } from "./signal_view.js";

const POLL_MS = 1200;
const CLOSE_UP_S = 30;

const root = document.querySelector(".viewer");
const part = (name) => document.querySelector(`[data-part="${name}"]`);
const timeline = root.querySelector(".timeline");
const spec = JSON.parse(document.getElementById("viewer-spec").textContent);
let message = "";
let wasBusy = spec.figure.busy;
let poll;

const view = new SignalView(timeline, spec.figure, {
  whole: spec.whole,
  sampleS: spec.sample_s,
  detailUrl: spec.detail_url,
  onSeek: (time) => view.show(view.beatNear(time) ?? time),
  onZoom: rememberPlace,
  onCursor,
  onFigure,
});
const editor = new Editor(root, view, say);

function say(text, refused = false) {
  message = text;
  const { crowded } = view.figure;
  const hidden = crowded.length ? ` Zoom in to see the ${crowded.join(" and ")}.` : "";
  part("said").textContent = text || editor.hint + hidden;
  part("said").classList.toggle("refused", refused);
}

function onCursor(time) {
  if (document.activeElement !== part("cursor")) part("cursor").value = time.toFixed(3);
  editor.showChosen();
}

function rememberPlace() {
  const place = `?from=${view.span[0].toFixed(4)}&to=${view.span[1].toFixed(4)}`;
  if (place !== location.search && !editor.isMidway) say("");
  history.replaceState(null, "", place);
  for (const link of document.querySelectorAll("[data-keeps-place]")) link.search = view.zoomed ? place : "";
}

// While a job cleans the channel again, keeps asking for the new curves.
async function onFigure({ busy }) {
  if (!message) say("");
  clearTimeout(poll);
  if (busy) poll = setTimeout(() => view.refresh(), POLL_MS);
  const changed = busy !== wasBusy;
  wasBusy = busy;
  if (changed) await replacePart("status", await fetch(part("status").dataset.url));
}

function nextFlag() {
  const time = view.figure.next_flag_s;
  if (time === null) return say("Nothing further on is flagged.");
  view.moveCursor(time, Math.min(view.length, CLOSE_UP_S));
}

const step = (direction, { shiftKey }) => view.moveCursor(view.time + (direction * view.length) / (shiftKey ? 20 : 400));
const moves = {
  left: (event) => step(-1, event),
  right: (event) => step(1, event),
  earlier: () => view.pan(-0.8),
  later: () => view.pan(0.8),
  zoomIn: () => view.scale(1 / 3),
  zoomOut: () => view.scale(3),
  showAll: () => view.zoom(view.whole),
  previousBeat: () => view.stepToBeat(-1),
  nextBeat: () => view.stepToBeat(1),
  nextFlag,
};
const edits = {
  artefact: () => editor.markArtefact(),
  add: () => editor.addBeat(),
  move: () => editor.moveBeat(),
  delete: () => editor.deleteBeat(),
  undo: () => editor.undo(),
  cancel: () => editor.cancel(),
};
const actions = root.dataset.editUrl ? { ...moves, ...edits } : moves;
const KEYS = {
  arrowleft: "left", arrowright: "right", pageup: "earlier", pagedown: "later",
  "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "showAll", j: "previousBeat", k: "nextBeat", n: "nextFlag",
  a: "artefact", b: "add", m: "move", delete: "delete", backspace: "delete", z: "undo", escape: "cancel",
};

root.addEventListener("keydown", (event) => {
  const name = KEYS[event.key.toLowerCase()];
  const modified = event.altKey || ((event.ctrlKey || event.metaKey) && name !== "undo");
  if (!actions[name] || modified || event.target.matches("input")) return;
  event.preventDefault();
  actions[name](event);
});
timeline.addEventListener("pointerdown", () => timeline.focus({ preventScroll: true }));
timeline.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return; // a pinch arrives like this too
  event.preventDefault();
  view.moveCursor(view.timeAt(event.clientX), view.length * (event.deltaY > 0 ? 1.3 : 1 / 1.3));
}, { passive: false });
part("cursor").addEventListener("change", ({ target }) => {
  if (target.value) view.moveCursor(target.valueAsNumber, Math.min(view.length, CLOSE_UP_S));
});

document.addEventListener("click", (event) => {
  const data = event.target.closest("[data-do], [data-tool], [data-undo], [data-at], [data-from]")?.dataset;
  if (!data || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (data.do) return actions[data.do](event);
  if (data.tool) return editor.choose(data.tool);
  if (data.undo) editor.undo(data.undo);
  else if (data.at) view.moveCursor(Number(data.at), Math.min(view.length, CLOSE_UP_S));
  else view.zoom([Number(data.from), Number(data.to)]);
  timeline.focus();
});

await view.ready;
view.span = spec.span;
await view.setFigure(spec.figure);
view.show(spec.at);
rememberPlace();
root.dataset.ready = "";
