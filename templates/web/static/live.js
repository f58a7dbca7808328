// The socket on which the server sends what has changed, and getting it back when it is lost.

import { byId } from "./dom.js";

/** @typedef {{kind: "page", html: Record<string, string>} | ({kind: "frame"} & import("./screen.js").Frame)} News */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #retryMs = FIRST_RETRY_MS;
  #retryTimer = 0;
  #show;

  /** @param {(news: News) => void} show */
  constructor(show) {
    this.#show = show;
    const { version = "", filesVersion = "" } = document.body.dataset;
    this.open({ version, files_version: filesVersion });
    // A phone that has slept may hold a socket that is dead without having closed.
    document.addEventListener("visibilitychange", () => document.hidden || this.open());
    window.addEventListener("online", () => this.open());
    window.addEventListener("offline", () => this.#lost());
  }

  /**
   * Follows the page at the current address, in the place of any earlier socket.
   * @param {Record<string, string>} shown What the page has already, so that it is not sent again.
   */
  open(shown = {}) {
    this.#close();
    const address = new URL(location.pathname + location.search, location.origin.replace("http", "ws"));
    for (const [name, value] of Object.entries(shown)) address.searchParams.set(name, value);
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      say("live");
    };
    this.#socket.onmessage = (message) => this.#show(JSON.parse(message.data));
    this.#socket.onclose = () => this.#lost();
  }

  #close() {
    clearTimeout(this.#retryTimer);
    if (!this.#socket) return;
    this.#socket.onclose = null;
    this.#socket.onmessage = null;
    this.#socket.close();
  }

  async #lost() {
    this.#close();
    this.#retryTimer = setTimeout(() => this.open(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    if (document.body.dataset.connection !== "refused") say("disconnected");
    // A socket does not say why it has failed.
    const response = await fetch("/", { method: "HEAD" }).catch(() => null);
    if (this.#socket?.readyState === WebSocket.OPEN) return;
    say(response && [401, 403].includes(response.status) ? "refused" : "disconnected");
  }
}

/** @param {"live" | "disconnected" | "refused"} state */
function say(state) {
  document.body.dataset.connection = state;
  for (const banner of ["disconnected", "refused"]) byId(banner).hidden = banner !== state;
}
