// The server's time, carried by the browser's steady clock and measured as NTP does.

import { persist, request, watchdog } from "./connection.js";

const PINGS = 5;
const PING_PATIENCE_MS = 2000;
const WORST_ERROR_S = 0.5;
const WORST_DRIFT = 1e-4;
const JUMP_S = 0.1;

const steady = () => performance.now() / 1000;
const deviceLead = () => Date.now() / 1000 - steady();

export class ServerClock {
  #best = null;

  constructor(url) {
    this.url = url;
  }

  now() {
    return steady() + this.#best.lead;
  }

  get correction() {
    return { clock_offset_s: this.#best.lead - this.#best.deviceLead, clock_error_s: this.#best.error };
  }

  // The steady clock may stop while a device sleeps, which shows against the device's own.
  get trusted() {
    return this.#best !== null && Math.abs(deviceLead() - this.#best.deviceLead) < JUMP_S;
  }

  // Without a connection the last measurement serves, if it can still be trusted.
  async synchronise() {
    if (this.trusted) await this.#measure().catch(() => {});
    while (!this.trusted) await persist(() => this.#measure());
  }

  async #measure() {
    if (!this.trusted) this.#best = null;
    for (let ping = 0; ping < PINGS; ping++) {
      const asked = steady();
      const { signal } = watchdog(PING_PATIENCE_MS);
      const { received_s, sent_s } = await request(this.url, (response) => response.json(), { signal });
      const at = steady();
      const error = Math.max(0, at - asked - (sent_s - received_s)) / 2;
      const toBeat = this.#best ? this.#best.error + (at - this.#best.at) * WORST_DRIFT : Infinity;
      if (error <= Math.min(toBeat, WORST_ERROR_S)) {
        this.#best = { lead: (received_s + sent_s - asked - at) / 2, error, at, deviceLead: deviceLead() };
      }
    }
    if (!this.#best) throw new Error("The connection is too slow to set the clock.");
  }
}
