// A gamepad's first stick, and its use on the screens between videos.

const DEAD_ZONE = 0.12;
const seenAtRest = new Set();

const gamepads = () => [...(navigator.getGamepads?.() ?? [])].filter(Boolean);

// [right, up], or undefined at rest. Pedals and the like never rest in the middle, and would
// otherwise hold the rating at an edge.
export function stick() {
  for (const { index, axes } of gamepads()) {
    if (Math.hypot(axes[0], axes[1]) <= DEAD_ZONE) seenAtRest.add(index);
    else if (seenAtRest.has(index)) return [axes[0], -axes[1]];
  }
}

// The stick steps along the scale in focus; the first button goes to the next scale, or submits.
export function answerByGamepad(room) {
  let [lastStep, wasPressed] = [0, false];
  setInterval(() => {
    const step = Math.round(stick()?.[0] ?? 0);
    const pressed = gamepads().some(({ buttons }) => buttons[0]?.pressed);
    const form = room.querySelector(".shown form");
    const choices = [...(document.activeElement.closest("fieldset")?.elements ?? [])];
    if (form && choices.length && step && step !== lastStep) {
      const chosen = choices.findIndex(({ checked }) => checked);
      const next = choices[chosen < 0 ? choices.length >> 1 : chosen + step];
      next?.click();
      next?.focus();
    }
    if (form && pressed && !wasPressed) {
      const unanswered = form.querySelector("input:invalid");
      if (unanswered) unanswered.focus();
      else form.requestSubmit();
    }
    [lastStep, wasPressed] = [step, pressed];
  }, 40);
}
