// The WebSocket to the relay: calls go out, and promises of their results come back.

const RETRY_MS = 1000;
/** How often to look for `fishplate web`. One that is started again has another token anyway. */
const MOST_TRIES = 5;
const DISCONNECTED = { code: "disconnected", message: "There is no connection to the server." };
const STOPPED = "fishplate web has stopped. Start it again, and open the URL that it prints.";
const RESTARTED = "fishplate web has been started again. Open the new URL that it printed.";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Relay {
  #socket = null;
  #calls = new Map();
  #serial = 0;

  /**
   * Keeps connected for as long as that can succeed, and then returns why it cannot. `session` runs
   * for each connection, and ends when a call fails. `onLost` is told why there is none meanwhile.
   */
  async keepUp(session, onLost) {
    for (let tries = 0; tries < MOST_TRIES;) {
      const reason = await this.#connect(session);
      const page = reason ? null : await fetch(location.href, { method: "HEAD" }).catch(() => null);
      if (page?.status === 403) return RESTARTED;
      tries = reason ? 0 : tries + 1;
      onLost(reason || "fishplate web does not answer.");
      await sleep(RETRY_MS);
    }
    return STOPPED;
  }

  /** A command's result. It is rejected with `{code, message}`. */
  call(method, params = [], options = {}) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return Promise.reject(DISCONNECTED);
    const id = ++this.#serial;
    this.#socket.send(JSON.stringify({ id, method, params, options }));
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
  }

  /** One connection, to its end. Returns the reason that the relay gave for that, if any. */
  async #connect(session) {
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/relay${location.search}`));
    socket.onmessage = ({ data }) => this.#settle(JSON.parse(data));
    socket.onopen = () =>
      session().catch((error) => {
        if (!error.code) reportError(error);
        socket.close();
      });
    const { reason } = await new Promise((resolve) => (socket.onclose = resolve));
    for (const id of this.#calls.keys()) this.#settle({ id, error: DISCONNECTED });
    return reason;
  }

  #settle({ id, result, error }) {
    const { resolve, reject } = this.#calls.get(id);
    this.#calls.delete(id);
    if (error) reject(error);
    else resolve(result);
  }
}
