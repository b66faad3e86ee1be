// The joystick or slider. Its position runs from -1 to 1 each way; ratings run from 1 to 9.

import { stick } from "./gamepad.js";

const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const TRAVEL_PER_S = 1.2;
const KEY_TAP = 0.05;
const QUADRANTS = [["--gloomy", "--tense"], ["--serene", "--elated"]];

const toRating = (position) => Math.round((5 + 4 * position) * 1000) / 1000;
const toPosition = (rating) => (rating - 5) / 4;

export class Pad {
  x = 0;
  y = 0;
  devices = new Set();
  #held = new Set();
  #pointer = null;
  #stickWasOut = false;

  constructor(element, room) {
    this.element = element;
    this.room = room;
    this.isSlider = "slider" in element.dataset;
    element.addEventListener("pointerdown", (event) => {
      this.#pointer = event.pointerId;
      element.setPointerCapture(event.pointerId);
      this.#follow(event);
    });
    element.addEventListener("pointermove", (event) => this.#follow(event));
    element.addEventListener("lostpointercapture", (event) => {
      if (event.pointerId === this.#pointer) this.#pointer = null;
    });
    element.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", (event) => this.#held.delete(event.key));
    addEventListener("blur", () => this.#held.clear());
    this.reset();
    this.#eachFrame(performance.now());
  }

  get rating() {
    return (this.isSlider ? [this.y] : [this.x, this.y]).map(toRating);
  }

  reset(rating = null) {
    const position = (rating ?? (this.isSlider ? [Number(this.element.dataset.start)] : [5, 5])).map(toPosition);
    this.#move(position[0], position.at(-1));
    this.devices.clear();
  }

  get #inUse() {
    return this.element.offsetParent !== null;
  }

  #follow(event) {
    if (event.pointerId !== this.#pointer || !this.#inUse) return;
    const box = this.element.getBoundingClientRect();
    const x = (2 * (event.clientX - box.left)) / box.width - 1;
    const y = 1 - (2 * (event.clientY - box.top)) / box.height;
    this.#move(x, y, event.pointerType || "mouse");
  }

  #press(event) {
    if (!(event.key in KEYS) || !this.#inUse || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (!this.#held.has(event.key)) this.#nudge(KEYS[event.key], KEY_TAP, "keyboard");
    this.#held.add(event.key);
  }

  #eachFrame(before) {
    requestAnimationFrame((now) => {
      const travel = Math.min(Math.max(now - before, 0) / 1000, 0.2) * TRAVEL_PER_S;
      if (this.#inUse) {
        for (const key of this.#held) this.#nudge(KEYS[key], travel, "keyboard");
        this.#readStick(travel);
      }
      this.#eachFrame(now);
    });
  }

  // A stick is the joystick itself, and springs back with it. A slider it pushes up or down.
  #readStick(travel) {
    const out = stick();
    if (this.isSlider) {
      if (out) this.#nudge(out, travel, "gamepad");
    } else if (out || this.#stickWasOut) {
      this.#move(...(out ?? [0, 0]), "gamepad");
    }
    this.#stickWasOut = Boolean(out);
  }

  #nudge([across, up], distance, device) {
    this.#move(this.x + across * distance, this.y + up * distance, device);
  }

  #move(x, y, device) {
    if (this.isSlider) x = 0;
    const reach = Math.max(1, Math.hypot(x, y));
    [this.x, this.y] = [x / reach, y / reach];
    if (device) this.devices.add(device);
    const colour = this.isSlider ? "--accent" : QUADRANTS[Number(this.x >= 0)][Number(this.y >= 0)];
    const strength = this.isSlider ? (this.y + 1) / 2 : Math.hypot(this.x, this.y);
    const look = { "--x": this.x, "--y": this.y, "--feeling": `var(${colour})`, "--strength": strength.toFixed(3) };
    for (const [name, value] of Object.entries(look)) this.room.style.setProperty(name, value);
  }
}
