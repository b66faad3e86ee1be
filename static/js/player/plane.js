// The valence-arousal plane: for each path, a point with a fading trail.
import { colour } from "../theme.js";

const TRAIL_S = 8;
const TRAIL_STEPS = 48;

// A path holds evenly spaced values from -1 to 1, the first at `start_s`; null is missing.
function positionAt(path, time) {
  const place = Math.max(0, (time - path.start_s) / path.step_s);
  const before = Math.floor(place);
  const between = (values) => {
    const [from, to] = [values[before], values[before + 1] ?? values[before]];
    return from == null ? NaN : from + (to - from) * (place - before);
  };
  return [between(path.valence), between(path.arousal)];
}

export function drawPlane(canvas, paths, time) {
  const size = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.width = canvas.height = size;
  const pen = canvas.getContext("2d");
  const at = (path, moment) => {
    const [valence, arousal] = positionAt(path, moment);
    return [(0.5 + 0.47 * valence) * size, (0.5 - 0.47 * arousal) * size];
  };
  pen.lineCap = "round";
  for (const path of paths) {
    for (let step = TRAIL_STEPS; step > 0; step--) {
      const freshness = 1 - step / TRAIL_STEPS;
      pen.strokeStyle = colour(`${path.colour}/${0.7 * freshness}`);
      pen.lineWidth = (1 + 3 * freshness) * devicePixelRatio;
      pen.beginPath();
      pen.moveTo(...at(path, time - (TRAIL_S * step) / TRAIL_STEPS));
      pen.lineTo(...at(path, time - (TRAIL_S * (step - 1)) / TRAIL_STEPS));
      pen.stroke();
    }
    pen.beginPath();
    pen.arc(...at(path, time), 6 * devicePixelRatio, 0, 2 * Math.PI);
    pen.fillStyle = colour(path.hollow ? "@surface" : path.colour);
    pen.strokeStyle = colour(path.colour);
    pen.lineWidth = 2 * devicePixelRatio;
    pen.fill();
    pen.stroke();
  }
}
