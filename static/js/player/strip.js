// Thumbnails along the time axis: as many as fit, each the nearest to its place.
const TILES = 20; // processing.video.STRIP_FRAMES

export function drawStrip(canvas, image, [from, to], duration) {
  if (!image.naturalWidth) return;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const tileWidth = image.naturalWidth / TILES;
  const count = Math.ceil(canvas.width / ((canvas.height * tileWidth) / image.naturalHeight));
  const width = canvas.width / count;
  const shown = (width * image.naturalHeight) / canvas.height;
  const pen = canvas.getContext("2d");
  for (let place = 0; place < count; place++) {
    const time = from + ((place + 0.5) / count) * (to - from);
    const tile = Math.min(Math.floor((time / duration) * TILES), TILES - 1);
    const left = (tile + 0.5) * tileWidth - shown / 2;
    pen.drawImage(image, left, 0, shown, image.naturalHeight, place * width, 0, width - 1, canvas.height);
  }
}
