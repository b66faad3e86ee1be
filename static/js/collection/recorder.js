// Plays a video and samples the pad, stamping each sample with the video's time and the server's.

const SAMPLE_MS = 40;
const SAMPLES_A_REPORT = 25;
const SLOWEST_READING_S = 0.02;
// Firefox may not say that a stream has stalled, and then skips what should have played meanwhile.
const STALLED_STREAM_S = 0.5;
const STALLED_S = 15;

const toMillisecond = (seconds) => Math.round(seconds * 1000) / 1000;

// Plays until something stops it, and resolves to what did: "ended", "hidden", "paused" or "buffering".
// `after` names what held the video up before this stretch, if anything.
export function record({ video, pad, clock, after, streamed, onPlaying, onSamples }) {
  return new Promise((resolve, reject) => {
    const listening = new AbortController();
    const on = (target, name, handle) => target.addEventListener(name, handle, { signal: listening.signal });
    let rows = [];
    const first = video.currentTime;
    let last = first;
    let stalledAt = clock.now() + STALLED_S;

    function sample() {
      const [before, time, now] = [clock.now(), video.currentTime, clock.now()];
      if (time <= last && before > stalledAt) return stop(resolve, "buffering");
      // Two times read apart, as when the device is busy, would look like a stall.
      if (time <= last || now - before > SLOWEST_READING_S) return;
      if (last === first) onPlaying(); // after a stall, WebKit may play on without a "playing" event
      [last, stalledAt] = [time, now + (streamed ? STALLED_STREAM_S : STALLED_S)];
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
    on(video, "playing", onPlaying);
    on(video, "ended", () => stop(resolve, "ended"));
    on(video, "pause", () => video.paused && stop(resolve, video.ended ? "ended" : "paused"));
    on(video, "error", () => {
      if (streamed && video.error.code !== MediaError.MEDIA_ERR_DECODE) stop(resolve, "buffering");
      else stop(reject, new Error("The video stopped playing. Your ratings so far are safe.", { cause: "playback" }));
    });
    on(video, "waiting", () => {
      report();
      after ||= "buffering";
    });
    on(document, "visibilitychange", () => document.hidden && stop(resolve, "hidden"));
    on(window, "pagehide", () => stop(resolve, "hidden"));
    if (document.hidden) stop(resolve, "hidden");
    else video.play().catch(() => listening.signal.aborted || stop(resolve, "paused"));
  });
}
