// A visit's timeline. Inside the form that places a recording by hand, it follows the form.
import { Timeline } from "../player/timeline.js";

function start(root) {
  const { figure, whole } = JSON.parse(root.querySelector("script").textContent);
  const [hint, zoomOut] = ["hint", "whole"].map((name) => root.querySelector(`[data-part=${name}]`));
  const form = root.closest("form");
  const invitation = "Click a moment in this recording, then click where it belongs. Drag to zoom.";
  let picked = null;

  const address = () => {
    if (!form) return root.dataset.url;
    const trying = { moving: form.dataset.recording, offset_s: form.offset_s.value, drift_ppm: form.drift_ppm.value };
    return `${root.dataset.url}?${new URLSearchParams(trying)}`;
  };
  const timeline = new Timeline(root, figure, {
    whole,
    detailUrl: address(),
    onZoom: () => (zoomOut.hidden = !timeline.zoomed),
    onSeek: (time) => (form ? pick(time) : read(time)),
  });
  timeline.time = -Infinity;
  zoomOut.addEventListener("click", () => timeline.zoom(timeline.whole));

  function read(time) {
    timeline.show(time);
    hint.textContent = `${time.toFixed(2)} s on the visit’s clock.`;
  }

  function pick(time) {
    if (picked === null) {
      timeline.show((picked = time));
      hint.textContent = `Now click where the moment at ${time.toFixed(2)} s belongs.`;
      return;
    }
    form.offset_s.value = (Number(form.offset_s.value) + time - picked).toFixed(3);
    hint.textContent = `Moved by ${(time - picked).toFixed(3)} s, not yet saved. ${invitation}`;
    picked = null;
    timeline.show(time);
    follow();
  }

  async function follow() {
    const asked = (timeline.detailUrl = address());
    const moved = await (await fetch(asked)).json();
    if (asked !== timeline.detailUrl) return;
    const span = timeline.zoomed ? timeline.span : moved.whole;
    timeline.whole = moved.whole;
    await timeline.zoom(span);
  }

  if (form) {
    hint.textContent = invitation;
    form.addEventListener("change", follow);
  }
}

const root = document.getElementById("visit-timeline");
if (root) start(root);
