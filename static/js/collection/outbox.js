// Reports wait here, and in the browser's storage, until the server has confirmed them.

import { persist, request } from "./connection.js";

const MOST_AT_ONCE = 60;

export class Outbox {
  #waiting = [];
  #sending = null;
  #serial = 0;

  constructor(name, url) {
    this.prefix = `valab-ratings-${name}-`;
    this.url = url;
    withStorage((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(this.prefix)).sort();
      this.#waiting = keys.map((key) => ({ key, report: JSON.parse(storage[key]) }));
      if (keys.length) this.#serial = Number(keys.at(-1).slice(this.prefix.length)) + 1;
    });
  }

  get empty() {
    return this.#waiting.length === 0;
  }

  add(report) {
    const key = this.prefix + String(this.#serial++).padStart(9, "0");
    this.#waiting.push({ key, report });
    withStorage((storage) => storage.setItem(key, JSON.stringify(report)));
  }

  // Resolves once everything has arrived.
  async send() {
    while (!this.empty) await (this.#sending ??= this.#deliver().finally(() => (this.#sending = null)));
  }

  async #deliver() {
    const batch = this.#waiting.slice(0, MOST_AT_ONCE);
    const body = JSON.stringify({ reports: batch.map(({ report }) => report) });
    const options = { method: "POST", body, headers: { "Content-Type": "application/json" } };
    try {
      await persist(() => request(this.url, () => {}, options));
    } catch (error) {
      // What is invalid would block the way for ever. What met a closed link waits for a new one.
      if (error.status === 400) this.#forget(this.#waiting.length);
      throw error;
    }
    this.#forget(batch.length);
  }

  #forget(count) {
    for (const { key } of this.#waiting.splice(0, count)) withStorage((storage) => storage.removeItem(key));
  }
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Storage is full or forbidden. Reports still wait in memory.
  }
}
