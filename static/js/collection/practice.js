// Practice shows no video, so that none is seen before its turn.

import { sleep } from "./connection.js";

const JOYSTICK = [
  ["Show feeling joyful", 0.55, 0.55],
  ["Now tense or afraid", -0.55, 0.55],
  ["Now sad or bored", -0.55, -0.55],
  ["Now relaxed", 0.55, -0.55],
  ["And back to neutral", 0, 0],
];
const SLIDER = [
  ["Move the dot up to the ring", 0, 0.8],
  ["Now nearly all the way down", 0, -0.7],
  ["And to the middle", 0, 0],
];
const NEAR = 0.28;
const HOLD_MS = 400;

export async function practise(pad, part) {
  const ring = pad.element.querySelector(".target");
  const steps = pad.isSlider ? SLIDER : JOYSTICK;
  ring.hidden = false;
  for (const [index, [prompt, x, y]] of steps.entries()) {
    part("prompt").textContent = prompt;
    part("practice-count").textContent = `${index + 1} of ${steps.length}`;
    ring.style.setProperty("--x", x);
    ring.style.setProperty("--y", y);
    for (let since = performance.now(); performance.now() - since < HOLD_MS; ) {
      await sleep(40);
      const reached = Math.hypot(pad.x - x, pad.y - y) < NEAR;
      ring.classList.toggle("reached", reached);
      if (!reached) since = performance.now();
    }
  }
  ring.hidden = true;
}
