// Paints each <canvas data-frame="12.5"> with that second of the player's video, once it is in
// sight. A reader who may not see the video has none to paint from.
const HEIGHT = 90;
const source = document.querySelector(".player video")?.src;
const video = Object.assign(document.createElement("video"), { muted: true, preload: "metadata" });
let queue;

function after(event) {
  return new Promise((resolve, reject) => Object.assign(video, { [`on${event}`]: resolve, onerror: reject }));
}

async function paint(canvas) {
  video.currentTime = Math.min(Number(canvas.dataset.frame), video.duration - 0.05);
  await after("seeked");
  Object.assign(canvas, { width: (HEIGHT * video.videoWidth) / video.videoHeight, height: HEIGHT });
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  canvas.dataset.painted = "";
}

const inSight = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    inSight.unobserve(target);
    if (!queue) [queue, video.src] = [after("loadedmetadata"), source];
    queue = queue.then(() => paint(target));
    queue.catch(() => target.remove()); // this browser cannot play it
  }
});

function watch(root) {
  for (const canvas of root.querySelectorAll("[data-frame]")) {
    if (source) inSight.observe(canvas);
    else canvas.remove();
  }
}

watch(document);
document.addEventListener("htmx:afterSwap", ({ target }) => watch(target));
