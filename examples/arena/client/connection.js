// A socket that is opened again when it closes or falls silent, with a network that can be made worse.
import { VirtualNetwork } from "colonnade/testing";

const [SILENT_MS, GIVE_UP_MS, RETRY_MS, WATCH_MS] = [1500, 6000, 1000, 250];
const RECONNECTING = "The server cannot be reached. Trying again…";

export class Connection {
  #url;
  #listeners;
  #socket;
  #network;
  #conditions = {};
  #up;
  #advancedAt;
  /** Counted in watches, not by the clock, so that a page that has stood still blames no server. */
  #silence = 0;
  #watch = setInterval(() => this.#checkSilence(), WATCH_MS);

  /** `onTrouble` gets a message, or nothing once all is well. `onRefused` gets the server's reason. */
  constructor(name, { onPacket, onTrouble, onRefused }) {
    this.#url = `${location.origin.replace("http", "ws")}/play?${new URLSearchParams({ name, lossy: "" })}`;
    this.#listeners = { onPacket, onTrouble, onRefused };
    this.#open();
  }

  send(bytes) {
    this.#up(bytes);
    this.deliver();
  }

  /** Takes a virtual network's conditions. */
  worsen(conditions) {
    this.#conditions = conditions;
    this.#network.configure(conditions);
  }

  /** Passes on what has waited long enough. */
  deliver() {
    const [then, now] = [this.#advancedAt, performance.now()];
    this.#advancedAt = now;
    this.#network.advance((now - then) / 1000);
  }

  #open() {
    const { onPacket, onTrouble, onRefused } = this.#listeners;
    const socket = new WebSocket(this.#url);
    [this.#socket, this.#silence, this.#advancedAt] = [socket, 0, performance.now()];
    this.#network = new VirtualNetwork(this.#conditions);
    this.#up = this.#network.link(
      (bytes) => socket.readyState === socket.OPEN && socket.send(bytes),
    );
    const down = this.#network.link(onPacket);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      this.#silence = 0;
      onTrouble(undefined);
      this.deliver();
      down(data);
      this.deliver();
    };
    socket.onclose = ({ reason }) => {
      if (reason === "") {
        this.#silence = GIVE_UP_MS - RETRY_MS;
        onTrouble(RECONNECTING);
        return;
      }
      clearInterval(this.#watch);
      onRefused(reason);
    };
  }

  #checkSilence() {
    this.#silence += WATCH_MS;
    if (this.#silence === SILENT_MS) this.#listeners.onTrouble("The server is not answering…");
    if (this.#silence < GIVE_UP_MS) return;
    Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    this.#listeners.onTrouble(RECONNECTING);
    this.#open();
  }
}
