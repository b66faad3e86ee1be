// Sends files in pieces. The server says how much it has, so any piece can be sent again.

const PIECE_BYTES = 8 * 2 ** 20;
const LONGEST_PAUSE_MS = 8000;
const SERVER_FAULTS_BORNE = 8;

export class Refusal extends Error {}

export class Sender {
  // `onConnection(up)` hears when the server stops and starts answering.
  constructor(url, token, onConnection) {
    Object.assign(this, { url, token, onConnection });
  }

  async announce(entries) {
    const files = entries.map(({ name, file }) => ({ name: name.toWellFormed(), size: file.size, modified: file.lastModified }));
    return (await this.#ask("POST", this.url, JSON.stringify(files))).files;
  }

  async send(file, { id, received }, onProgress) {
    while (received < file.size) {
      const offset = received;
      // Read first: a file that was moved or changed would otherwise look like a lost connection.
      const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer().catch(() => {
        throw new Refusal(`${file.name} was changed or moved while it was sent. Drop it again.`);
      });
      ({ received } = await this.#ask("PUT", `${this.url}${id}/?offset=${offset}`, new Blob([piece]), (sent) => onProgress(offset + sent)));
    }
  }

  async #ask(method, url, body, onProgress) {
    for (let pause = 500, faults = 0; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const { status, response } = await this.#request(method, url, body, onProgress);
      const answered = status > 0 && status < 500;
      this.onConnection(answered);
      if (status === 200 && response) return response;
      if (answered) throw new Refusal(response?.refusal ?? "The server did not take it. Reload the page and drop it again.");
      if (status === 500 && ++faults > SERVER_FAULTS_BORNE) throw new Refusal("The server could not store it. Its disk may be full.");
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }

  // Unlike fetch, XMLHttpRequest reports how much has been sent.
  #request(method, url, body, onProgress) {
    return new Promise((resolve) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      let watchdog;
      const watch = () => {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => request.abort(), 90_000);
      };
      request.open(method, url);
      request.setRequestHeader("X-CSRFToken", this.token);
      request.upload.onprogress = ({ loaded }) => {
        watch();
        onProgress?.(loaded);
      };
      request.onloadend = () => {
        clearTimeout(watchdog);
        resolve(request);
      };
      watch();
      request.send(body);
    });
  }
}
