// Fills the times of a new scene or comment from the player.
import { formatTime } from "../player/clock.js";

const player = () => document.querySelector(".player").player;

document.addEventListener("click", ({ target }) => {
  if (target.dataset.now) document.getElementById(target.dataset.now).value = formatTime(player().time);
});

// Typing a name or a comment offers the span in view, or else the present time.
document.addEventListener("input", ({ target }) => {
  if (!target.matches(".note-form :is([name$=name], [name$=text])")) return;
  const { time, timeline } = player();
  const [start, end] = target.form.querySelectorAll("[name$=_s]");
  start.value ||= formatTime(end && timeline.zoomed ? timeline.span[0] : time);
  if (end) end.value ||= formatTime(timeline.span[1]);
});
