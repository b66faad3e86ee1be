// Requests that outlast a lost connection.

const RETRY_MS = 1500;
const PATIENCE_MS = 15_000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The server has said no, so asking again is of no use.
export class Refused extends Error {
  constructor(status) {
    super(
      status === 404
        ? "This link, or its next video, is no longer available. Ask the person who sent it for a new one: you will carry on where you stopped."
        : "Your latest ratings could not be saved. Try again to go on from the last ones that were.",
    );
    this.status = status;
  }
}

export async function request(url, read, options = {}) {
  const response = await fetch(url, { credentials: "omit", signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  if (response.status === 400 || response.status === 404) throw new Refused(response.status);
  if (!response.ok) throw new Error(response.statusText);
  return read(response);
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
