// A timeline with a cursor that can be steered, and that knows the beats in view.
import { Timeline } from "../player/timeline.js";

const FEWEST_SAMPLES = 8;
const GRIP_PX = 9;

export class SignalView extends Timeline {
  // Further `options`: `sampleS`, `onCursor(time)`, and `onFigure(figure)` for each that arrives.
  get length() {
    return this.span[1] - this.span[0];
  }

  get beats() {
    return this.figure.beats ?? [];
  }

  show(time) {
    super.show(time);
    this.onCursor(time);
  }

  async setFigure(figure) {
    await super.setFigure(figure);
    this.onFigure(figure);
  }

  refresh() {
    return this.zoom(this.span);
  }

  // Shows `length` seconds round a time, sliding to stay inside the recording.
  centre(time, length = this.length) {
    const [first, last] = this.whole;
    length = Math.min(Math.max(length, FEWEST_SAMPLES * this.sampleS), last - first);
    const start = Math.min(Math.max(time - length / 2, first), last - length);
    return this.zoom([start, start + length]);
  }

  moveCursor(time, length) {
    this.show(Math.min(Math.max(time, this.whole[0]), this.whole[1]));
    if (length || this.time < this.span[0] || this.time > this.span[1]) return this.centre(this.time, length);
  }

  pan(share) {
    return this.moveCursor((this.span[0] + this.span[1]) / 2 + share * this.length, this.length);
  }

  // Round the cursor, if it is in view.
  scale(factor) {
    const inView = this.time >= this.span[0] && this.time <= this.span[1];
    return this.moveCursor(inView ? this.time : (this.span[0] + this.span[1]) / 2, this.length * factor);
  }

  timeAt(clientX) {
    const x = clientX - this.chart.getBoundingClientRect().left - this.figure.layout.margin.l;
    return this.span[0] + Math.min(Math.max(x / this.width, 0), 1) * this.length;
  }

  pixelAt(time) {
    const share = Math.min(Math.max((time - this.span[0]) / this.length, 0), 1);
    return this.figure.layout.margin.l + share * this.width;
  }

  beatNear(time) {
    const distance = (beat) => Math.abs(beat - time);
    const near = this.beats.filter((beat) => distance(beat) <= (GRIP_PX * this.length) / this.width);
    return near.sort((one, other) => distance(one) - distance(other))[0];
  }

  async stepToBeat(direction) {
    const next = () => (direction > 0 ? this.beats.find((beat) => beat > this.time) : this.beats.findLast((beat) => beat < this.time));
    if (next() === undefined) await this.centre(this.time + direction * 0.4 * this.length);
    this.show(next() ?? this.time);
  }
}
