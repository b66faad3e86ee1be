// The player that the trial page and the video page share. The address keeps its time and zoom,
// and any element with `data-seek="12.5"` jumps to that second; with `data-until`, it zooms too.
import { copyText } from "../clipboard.js";
import { onThemeChange } from "../theme.js";
import { formatTime, Timer } from "./clock.js";
import { drawPlane } from "./plane.js";
import { drawStrip } from "./strip.js";
import { Timeline } from "./timeline.js";

class Player {
  looping = false;
  #frameRequest = 0;

  constructor(root) {
    this.root = root;
    this.spec = JSON.parse(root.querySelector("script").textContent);
    this.frameS = 1 / this.spec.frame_rate_hz;
    const parts = [...root.querySelectorAll("[data-part]")];
    this.parts = Object.fromEntries(parts.map((part) => [part.dataset.part, part]));
    this.timeline = new Timeline(root.querySelector(".timeline"), this.spec.figure, {
      whole: [0, this.spec.duration_s],
      detailUrl: this.spec.detail_url,
      onSeek: (time) => this.seek(time),
      onZoom: () => this.#zoomed(),
    });
    this.#keepTime(root.querySelector("video"));
    this.#listen();
    this.#restore();
  }

  get time() {
    return Math.min(this.clock.currentTime, this.spec.duration_s);
  }

  seek(time) {
    this.clock.currentTime = Math.max(0, Math.min(time, this.spec.duration_s));
    this.clock.onloadedmetadata = () => this.seek(time); // iOS may ignore a seek made before then
    this.#show();
    this.#remember();
  }

  // Aims at the frame's middle, where rounding cannot land on its neighbour.
  step(frames) {
    this.clock.pause();
    this.seek((Math.floor(this.time / this.frameS + 1e-3) + frames + 0.5) * this.frameS);
  }

  toggle() {
    if (!this.clock.paused) return this.clock.pause();
    if (this.time >= this.spec.duration_s - this.frameS) this.seek(0);
    this.clock.play()?.catch(() => {}); // a pause may interrupt it
  }

  #toggleLoop() {
    this.looping = !this.looping;
    this.parts.loop.setAttribute("aria-pressed", this.looping);
  }

  #zoomBy(factor) {
    const half = ((this.timeline.span[1] - this.timeline.span[0]) * factor) / 2;
    this.timeline.zoom([this.time - half, this.time + half]);
  }

  #zoomed() {
    this.parts.whole.hidden = !this.timeline.zoomed;
    this.#showStrip();
    this.#remember();
  }

  #showStrip() {
    const { strip, thumbnails } = this.parts;
    if (strip) drawStrip(strip, thumbnails, this.timeline.span, this.spec.duration_s);
  }

  #listenToStrip() {
    const { strip, thumbnails } = this.parts;
    thumbnails.onload = () => this.#showStrip();
    new ResizeObserver(() => this.#showStrip()).observe(strip);
    strip.onclick = ({ offsetX }) => {
      const [from, to] = this.timeline.span;
      this.seek(from + (offsetX / strip.clientWidth) * (to - from));
    };
  }

  #show() {
    const { time, parts } = this;
    // The plane measures itself, which after a change of text would lay out the page again.
    if (parts.plane) drawPlane(parts.plane, this.spec.paths, time);
    parts.time.textContent = formatTime(time);
    parts.scrubber.value = time;
    parts.scrubber.setAttribute("aria-valuetext", formatTime(time));
    this.timeline.show(this.time); // last, and by a fresh reading of the clock
  }

  #follow() {
    cancelAnimationFrame(this.#frameRequest);
    const [from, to] = this.timeline.span;
    const playing = !this.clock.paused;
    if (this.looping && (playing || this.clock.ended) && (this.time >= to || this.clock.ended || this.time < from - this.frameS)) {
      this.seek(from);
      this.clock.play()?.catch(() => {});
    } else if (playing && this.time >= this.spec.duration_s) {
      this.clock.pause();
    }
    this.#show();
    this.root.classList.toggle("playing", !this.clock.paused);
    this.parts.play.setAttribute("aria-label", this.clock.paused ? "Play" : "Pause");
    if (!this.clock.paused) this.#frameRequest = requestAnimationFrame(() => this.#follow());
  }

  #keepTime(video) {
    this.clock = video ?? new Timer();
    for (const event of ["play", "pause", "seeked"]) this.clock.addEventListener(event, () => this.#follow());
    this.clock.addEventListener("pause", () => this.#remember());
    if (video?.error) this.#giveUp(video);
    else video?.addEventListener("error", () => this.#giveUp(video));
  }

  #giveUp(video) {
    video.remove();
    this.parts.unplayable.hidden = false;
    this.#keepTime();
    Object.assign(this.clock, { currentTime: video.currentTime, playbackRate: video.playbackRate });
    this.#follow();
  }

  #listen() {
    const { parts } = this;
    parts.play.onclick = parts.stage.onclick = () => this.toggle();
    parts.back.onclick = () => this.step(-1);
    parts.forward.onclick = () => this.step(1);
    parts.loop.onclick = () => this.#toggleLoop();
    parts.whole.onclick = () => this.timeline.zoom(this.timeline.whole);
    parts.speed.onchange = () => (this.clock.playbackRate = Number(parts.speed.value));
    parts.scrubber.oninput = () => this.seek(Number(parts.scrubber.value));
    parts.link.onclick = () => copyText(location.href, parts.link);
    // Whatever is about to read the address, or to leave with it, gets the present time.
    for (const event of ["click", "auxclick", "submit"]) document.addEventListener(event, () => this.#record(), true);
    addEventListener("hashchange", () => this.#restore());
    if (parts.strip) this.#listenToStrip();
    onThemeChange(() => this.#show());
    document.addEventListener("keydown", (event) => this.#press(event));
    document.addEventListener("click", (event) => {
      const target = event.target.closest("[data-seek]");
      if (!target) return;
      const time = Number(target.dataset.seek);
      const [from, to] = this.timeline.span;
      this.seek(time);
      if (target.dataset.until) this.timeline.zoom([time, Number(target.dataset.until)]);
      else if (time < from || time > to) this.#zoomBy(1);
      this.root.scrollIntoView({ block: "nearest" });
    });
  }

  #press(event) {
    // A select or a tick that was just used leaves left and right to the video. Up and down are its own.
    const sideways = /^Arrow(Left|Right)$/.test(event.key) && event.target.matches("select, [type=checkbox], [type=radio]");
    const typing = !sideways && event.target.closest("input:not([type=range]), select, textarea");
    const activating = event.key === " " && event.target.closest("button, summary");
    if (typing || activating || event.ctrlKey || event.metaKey || event.altKey) return;
    const seconds = event.shiftKey ? 10 : 1;
    const action = {
      " ": () => this.toggle(),
      ArrowLeft: () => this.seek(this.time - seconds),
      ArrowRight: () => this.seek(this.time + seconds),
      ",": () => this.step(-1),
      ".": () => this.step(1),
      "+": () => this.#zoomBy(0.5),
      "-": () => this.#zoomBy(2),
      l: () => this.#toggleLoop(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  // Browsers limit how often the address may change, and scrubbing would pass that limit.
  #remember() {
    clearTimeout(this.rememberTimer);
    this.rememberTimer = setTimeout(() => this.#record(), 150);
  }

  #record() {
    if (!("ready" in this.root.dataset)) return; // the address is yet to be read
    const state = new URLSearchParams({ t: this.time.toFixed(3) });
    if (this.timeline.zoomed) state.set("span", this.timeline.span.map((time) => time.toFixed(2)).join("-"));
    history.replaceState(null, "", `#${state}`);
  }

  async #restore() {
    const state = new URLSearchParams(location.hash.slice(1));
    const span = state.get("span")?.split("-").map(Number);
    await this.timeline.ready;
    if (span?.length === 2 && span.every(Number.isFinite)) await this.timeline.zoom(span);
    if (Number(state.get("t"))) this.seek(Number(state.get("t")));
    this.#show();
    this.root.dataset.ready = "";
  }
}

for (const root of document.querySelectorAll(".player")) root.player = new Player(root);
