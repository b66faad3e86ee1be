// Requests that outlast a lost connection.

const RETRY_MS = 1500;
const PATIENCE_MS = 15_000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The server has said no, so asking again is of no use.
class Refused extends Error {
  constructor(status) {
    super(
      status === 404
        ? "This link, or its next video, is no longer available. Ask the person who sent it for a new one: you will carry on where you stopped."
        : "Your latest ratings could not be saved. Try again to go on from the last ones that were.",
      { cause: "refused" },
    );
    this.status = status;
  }
}

export async function request(url, read, options = {}) {
  const response = await fetch(url, { credentials: "omit", signal: watchdog().signal, ...options });
  if (response.status === 400 || response.status === 404) throw new Refused(response.status);
  if (!response.ok) throw new Error(response.statusText);
  return read(response);
}

// Aborts when `alive` has not been called for a while. A slow download may take any time.
export function watchdog(patienceMs = PATIENCE_MS) {
  const control = new AbortController();
  let timer;
  function alive() {
    clearTimeout(timer);
    timer = setTimeout(() => control.abort(), patienceMs);
  }
  alive();
  return { signal: control.signal, alive };
}

// After a stall or a break it asks for the rest.
export function download(url) {
  let pieces = [];
  return persist(() => {
    const { signal, alive } = watchdog();
    const held = pieces.reduce((bytes, piece) => bytes + piece.size, 0);
    async function read(response) {
      if (response.status !== 206) pieces = [];
      const reader = response.body.getReader();
      for (let next; !(next = await reader.read()).done; alive()) pieces.push(new Blob([next.value]));
      return new Blob(pieces, { type: response.headers.get("Content-Type") });
    }
    return request(url, read, { signal, headers: held ? { Range: `bytes=${held}-` } : {} });
  });
}

export async function persist(attempt) {
  const notice = document.querySelector(".connection");
  for (;;) {
    try {
      const result = await attempt();
      notice.hidden = true;
      return result;
    } catch (error) {
      if (error instanceof Refused) throw error;
      notice.hidden = false;
      await sleep(RETRY_MS);
    }
  }
}
