// A participant's sitting, from practice to thanks. It starts from wherever the server says they are.

import { persist, request, sleep, watchdog } from "./connection.js";
import { answerByGamepad } from "./gamepad.js";
import { Outbox } from "./outbox.js";
import { Pad } from "./pad.js";
import { practise } from "./practice.js";
import { fetchAhead, isStreamed, Projector } from "./projector.js";
import { record } from "./recorder.js";
import { ServerClock } from "./server_clock.js";

const LEAD_IN_MS = 2000; // the pad comes up this long before the video, to find it with a thumb
const SEND_EVERY_S = 2;
const CHECK_PATIENCE_MS = 1500;
const AHEAD_S = 1;
const LAST_SCREENS = ["stopped", "overtaken"];
// On an iPad a drag downwards, as on the joystick, leaves full screen. An iPhone has none.
const IS_IOS = CSS.supports("-webkit-touch-callout", "none");

const setup = JSON.parse(document.getElementById("setup").textContent);
const room = document.querySelector(".room");
const video = room.querySelector("video");
const part = (name) => room.querySelector(`[data-part="${name}"]`);
const pad = new Pad(room.querySelector(".pad"), room);
const outbox = new Outbox(setup.store, setup.progress_url);
const clock = new ServerClock(setup.clock_url);
const projector = new Projector(video, clock);

function show(screen) {
  if (LAST_SCREENS.includes(room.dataset.screen)) return;
  room.dataset.screen = screen;
  for (const sheet of room.querySelectorAll("[data-for]")) sheet.classList.toggle("shown", sheet.dataset.for === screen);
  (room.querySelector(".shown form :is(input, button)") ?? pad.element).focus({ preventScroll: true });
}

// Shows a screen, and resolves to its form's answers.
function ask(screen) {
  const form = room.querySelector(`[data-for="${screen}"] form`);
  form.reset();
  show(screen);
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve([...new FormData(form).values()]);
      // Browsers grant these only during a tap, and the sitting works without them.
      navigator.wakeLock?.request().catch(() => {});
      if (!video.src) video.load(); // lets Safari start later videos by itself
      if (!IS_IOS) document.documentElement.requestFullscreen?.().catch(() => {}); // last, as it uses up the tap
    };
  });
}

function giveUp(error) {
  if (LAST_SCREENS.includes(room.dataset.screen)) return;
  part("problem").textContent = error.message;
  show("stopped");
  video.pause();
  outbox.add({ kind: "stopped", cause: error.cause ?? "other" }); // for the researcher
  outbox.send().catch(() => {});
}

// Another tab or device may have gone on while this one waited. Without a connection, this one does.
async function checkPlace(item, at_s) {
  const { signal } = watchdog(CHECK_PATIENCE_MS);
  const progress = await request(setup.progress_url, (response) => response.json(), { signal }).catch(() => {});
  const stored = progress?.left.find(({ number }) => number === item.number);
  if (!progress || (stored && stored.rated_s <= at_s + AHEAD_S)) return;
  show("overtaken");
  throw new Error("overtaken");
}

function tell(report) {
  outbox.add(report);
  outbox.send().catch(giveUp);
}

async function watch(item, next) {
  const gapMs = item.rated_s ? LEAD_IN_MS : setup.gap_s * 1000;
  show("gap");
  const overdue = setTimeout(() => show("loading"), gapMs + LEAD_IN_MS);
  const cued = checkPlace(item, item.rated_s).then(() => projector.cue(item, item.rated_s));
  await Promise.all([cued, sleep(gapMs - LEAD_IN_MS)]);
  clearTimeout(overdue);
  if (!isStreamed(item)) fetchAhead(next); // or it would starve the stream
  pad.reset(item.last_rating);

  let sentAt = item.rated_s;
  function onSamples(samples) {
    outbox.add({ kind: "samples", video: item.number, ...samples });
    [item.rated_s] = samples.rows.at(-1);
    // The server rewrites the whole trace each time, so a long one is sent less often.
    if (video.paused || video.currentTime - sentAt >= Math.max(SEND_EVERY_S, sentAt / 100)) {
      sentAt = video.currentTime;
      outbox.send().catch(giveUp);
    }
  }

  let after = item.rated_s ? "reload" : "";
  show("lead-in");
  await sleep(Math.min(gapMs, LEAD_IN_MS));
  while (!video.ended) {
    if (!clock.trusted) await clock.synchronise();
    if (room.dataset.screen === "stopped") throw new Error(part("problem").textContent);
    after = await record({ video, pad, clock, after, streamed: isStreamed(item), onSamples, onPlaying: () => show("video") });
    if (after === "ended") break;
    if (after === "buffering") {
      show("loading");
      if (await projector.refill(item.rated_s)) {
        show("lead-in");
        continue;
      }
      await projector.cue(item, item.rated_s);
    }
    await ask("paused");
    show("lead-in");
    await checkPlace(item, video.currentTime);
  }
  tell({ kind: "ended", video: item.number });
}

async function sit() {
  show("loading");
  await outbox.send();
  const { practised, videos, left } = await persist(() => request(setup.progress_url, (response) => response.json()));
  if (left.length) {
    await clock.synchronise();
    fetchAhead(left[0]);
    if (!practised) {
      show("practice");
      await practise(pad, part);
      tell({ kind: "practised" });
    }
    const returning = left.length < videos || left[0].rated_s > 0;
    part("count").textContent = `Video ${videos - left.length + 1} of ${videos}`;
    part("greeting").textContent = returning ? "Welcome back" : "You are ready";
    part("go").textContent = returning ? "Carry on" : "Start";
    await ask("ready");
    for (const [index, item] of left.entries()) {
      if (!item.ended) await watch(item, left[index + 1]);
      if (!setup.rate_after) continue;
      const values = (await ask("overall")).map(Number);
      show("gap");
      await checkPlace(item, Infinity);
      tell({ kind: "overall", video: item.number, values });
    }
    show("gap");
    await sleep(setup.gap_s * 1000);
    show("saving");
    await outbox.send();
  }
  show("done");
  if (document.fullscreenElement) document.exitFullscreen();
}

answerByGamepad(room);
part("swap").addEventListener("click", () => room.classList.toggle("left-handed"));
sit().catch(giveUp);
