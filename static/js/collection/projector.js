// Gets each video ready to play from a given second, over any connection.

import { download, persist, request, sleep, watchdog } from "./connection.js";

const LARGEST_FETCHED_BYTES = 300e6; // larger videos are streamed
const COPY_PATIENCE_MS = 4000;
const RESERVE_S = 4;
const MOST_FAILURES = 3;
const CANNOT_DECODE = "This browser cannot play the video. Open the same link in another browser, such as Chrome: you will carry on where you stopped.";

const undecodable = () => new Error(CANNOT_DECODE, { cause: "decoding" });

export const isStreamed = (item) => item.unplayableCopy || item.bytes > LARGEST_FETCHED_BYTES;

// Once a video is here whole, no fault of the connection can stall it.
const copyOf = (item) => (item.copy ??= download(item.url).then(URL.createObjectURL));

export function fetchAhead(item) {
  if (item && !item.ended && !isStreamed(item)) copyOf(item).catch(() => {}); // a refusal is met again in its turn
}

// A video element gives the same error for a lost connection as for a file that it cannot play.
const onceReachable = (item) => persist(() => request(item.url, () => item.url, { method: "HEAD" }));

export class Projector {
  constructor(video, clock) {
    Object.assign(this, { video, clock });
    // Safari alone may show a file's own subtitles, and everyone must see the same.
    video.textTracks.onaddtrack = video.textTracks.onchange = () => {
      for (const track of video.textTracks) track.mode = "disabled";
    };
  }

  async cue(item, at_s) {
    for (let failures = 0; ; ) {
      const url = await (isStreamed(item) ? onceReachable(item) : copyOf(item));
      await this.clock.synchronise(); // between downloads, which would slow its replies
      if (await this.#load(url, at_s, isStreamed(item) ? undefined : COPY_PATIENCE_MS)) break;
      const { error } = this.video;
      if (error && error.code !== error.MEDIA_ERR_NETWORK && ++failures === MOST_FAILURES) throw undecodable();
      item.unplayableCopy = true; // WebKit on Linux never loads the copy of a file with subtitles
    }
    if (!this.video.videoWidth && !item.sound) throw undecodable(); // it would play the sound alone
  }

  // After a stall. With a few seconds in hand, a slow line makes one break and not dozens.
  // Resolves to false if the video has stopped arriving.
  async refill(at_s) {
    const { video } = this;
    const { signal, alive } = watchdog();
    const until_s = Math.min(at_s + RESERVE_S, video.duration - 0.5);
    const covers = (_, n) => video.buffered.start(n) <= at_s && video.buffered.end(n) >= until_s;
    video.onprogress = alive;
    while (!Array.from({ length: video.buffered.length }).some(covers)) {
      if (signal.aborted || video.error) return false;
      await sleep(100);
    }
    return !video.error && this.#seek(at_s);
  }

  async #load(url, at_s, patienceMs) {
    if (this.video.src !== url) URL.revokeObjectURL(this.video.src);
    this.video.src = url;
    return (await this.#event("loadedmetadata", patienceMs)) && (!at_s || this.#seek(at_s));
  }

  #seek(at_s) {
    this.video.currentTime = at_s;
    return this.#event("seeked");
  }

  // Resolves to false if the video fails or stops arriving first.
  #event(name, patienceMs) {
    return new Promise((resolve) => {
      const { signal, alive } = watchdog(patienceMs);
      signal.onabort = this.video.onerror = () => resolve(false);
      this.video.onprogress = alive;
      this.video.addEventListener(name, () => resolve(true), { once: true });
    });
  }
}
