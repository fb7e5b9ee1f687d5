/** The keyboard and the mouse. Keys go by their place, so WASD works on any layout. */
export class Controls {
  /** The player's ship is in the middle of the canvas. */
  aim = 0;
  #held = new Set();
  /** A tap can be over before the next input is sent. */
  #tapped = new Set();
  #listening = new AbortController();

  constructor(canvas) {
    const on = (type, listener) =>
      addEventListener(type, listener, { signal: this.#listening.signal });
    const press = (code) => {
      this.#held.add(code);
      this.#tapped.add(code);
    };
    on("keydown", ({ code }) => press(code));
    on("keyup", ({ code }) => this.#held.delete(code));
    on("pointerdown", () => press("Pointer"));
    on("pointerup", () => this.#held.delete("Pointer"));
    on("pointermove", ({ clientX, clientY }) => {
      this.aim = Math.atan2(clientY - canvas.clientHeight / 2, clientX - canvas.clientWidth / 2);
    });
    on("contextmenu", (event) => event.preventDefault());
    on("blur", () => this.#held.clear());
  }

  take() {
    const isDown = (...codes) => codes.some((it) => this.#held.has(it) || this.#tapped.has(it));
    const input = {
      moveX: isDown("KeyD", "ArrowRight") - isDown("KeyA", "ArrowLeft"),
      moveY: isDown("KeyS", "ArrowDown") - isDown("KeyW", "ArrowUp"),
      isFiring: isDown("Pointer", "Space"),
      aim: this.aim,
    };
    this.#tapped.clear();
    return input;
  }

  release() {
    this.#listening.abort();
  }
}
