// Fills the times of a new scene or comment from the player, and says why one was not saved.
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

// A note that cannot be sent stays in its form, under the reason.
function explain({ detail }, ...words) {
  const form = detail.requestConfig.elt.closest("#notes form");
  if (!form) return;
  form.querySelector("[role=alert]")?.remove();
  const alert = Object.assign(document.createElement("div"), { className: "notice error", role: "alert" });
  alert.append(...words);
  form.append(alert);
}

const notes = document.getElementById("notes");
let tokensSpent = false; // signing in again changes the one that the forms were drawn with
notes.addEventListener("htmx:sendError", (event) => explain(event, "Not saved: the lab cannot be reached. Check your connection, and try again."));
notes.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, isError } = event.detail;
  const answered = new URL(xhr.responseURL);
  const signedOut = answered.searchParams.has("next");
  tokensSpent ||= signedOut || xhr.status === 403;
  if (signedOut) {
    event.detail.shouldSwap = false;
    answered.search = "";
    const link = Object.assign(document.createElement("a"), { href: answered, target: "_blank", textContent: "Sign in, in a new tab" });
    explain(event, "Not saved: you are signed out. ", link, ", and try again.");
  } else if (isError) {
    explain(event, `Not saved: the lab answered with error ${xhr.status}. Try again, or copy your text and reload.`);
  }
});
notes.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!tokensSpent) return;
  delete detail.parameters.csrfmiddlewaretoken;
  detail.headers["X-CSRFToken"] = document.cookie.match(/\bcsrftoken=(\w+)/)?.[1];
});
