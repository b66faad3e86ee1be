// Plays a video and samples the pad, stamping each sample with the video's time and the server's.

import { watchdog } from "./connection.js";

const SAMPLE_MS = 40;
const SAMPLES_A_REPORT = 25;
const SLOWEST_READING_S = 0.02;

const toMillisecond = (seconds) => Math.round(seconds * 1000) / 1000;

// Plays until something stops it, and resolves to what did: "ended", "hidden", "paused" or "buffering".
// `after` names what held the video up before this stretch, if anything.
export function record({ video, pad, clock, after, onPlaying, onSamples }) {
  return new Promise((resolve, reject) => {
    const listening = new AbortController();
    const on = (target, name, handle) => target.addEventListener(name, handle, { signal: listening.signal });
    let rows = [];
    let last = video.currentTime;

    function sample() {
      const [before, time, now] = [clock.now(), video.currentTime, clock.now()];
      // Two times read apart, as when the device is busy, would look like a stall.
      if (time <= last || now - before > SLOWEST_READING_S) return;
      last = time;
      rows.push([toMillisecond(time), toMillisecond(now), ...pad.rating]);
      if (rows.length >= SAMPLES_A_REPORT) report();
    }

    function report() {
      if (!rows.length) return;
      onSamples({ rows, after, devices: [...pad.devices], ...clock.correction });
      [rows, after] = [[], ""];
    }

    function stop(settle, outcome) {
      clearInterval(timer);
      listening.abort();
      video.pause();
      report();
      settle(outcome);
    }

    // A video that has stopped did so some time ago, so the two clocks no longer belong together.
    const timer = setInterval(() => video.paused || video.ended || sample(), SAMPLE_MS);
    const { signal, alive } = watchdog();
    on(video, "timeupdate", alive);
    on(video, "progress", alive);
    on(signal, "abort", () => stop(resolve, "buffering"));
    on(video, "playing", onPlaying);
    on(video, "ended", () => stop(resolve, "ended"));
    on(video, "pause", () => video.paused && stop(resolve, video.ended ? "ended" : "paused"));
    on(video, "error", () => stop(reject, new Error("The video stopped playing. Your ratings so far are safe.", { cause: "playback" })));
    on(video, "waiting", () => {
      report();
      after ||= "buffering";
    });
    on(document, "visibilitychange", () => document.hidden && stop(resolve, "hidden"));
    on(window, "pagehide", () => stop(resolve, "hidden"));
    if (document.hidden) stop(resolve, "hidden");
    else video.play().catch(() => stop(resolve, "paused"));
  });
}
