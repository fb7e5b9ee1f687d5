/** How far a thumb moves for full thrust, in pixels. */
const STICK_REACH = 48;

/** The keyboard, the mouse and fingers. Keys go by their place, so WASD works on any layout. */
export class Controls {
  #canvas;
  #aim = 0;
  #held = new Set();
  /** A tap can be over before the next frame. */
  #tapped = new Set();
  /** A finger that came down on the left of the screen. It flies the ship, and any other aims and fires. */
  #stick = null;
  #triggers = new Set();
  #listening = new AbortController();

  constructor(canvas) {
    this.#canvas = canvas;
    const on = (target, type, listener) =>
      target.addEventListener(type, listener, { signal: this.#listening.signal });
    on(window, "keydown", ({ code, repeat }) => {
      this.#held.add(code);
      if (!repeat) this.tap(code);
    });
    on(window, "keyup", ({ code }) => this.#held.delete(code));
    on(canvas, "pointerdown", (event) => this.#begin(event));
    on(canvas, "pointermove", (event) => this.#follow(event));
    for (const type of ["pointerup", "pointercancel"])
      on(window, type, ({ pointerId }) => {
        this.#triggers.delete(pointerId);
        if (this.#stick?.pointerId === pointerId) this.#stick = null;
      });
    // Unlike "pointerdown", this also tells of a second button.
    on(canvas, "mousedown", ({ button }) => button === 2 && this.tap("Rocket"));
    on(canvas, "contextmenu", (event) => event.preventDefault());
    on(window, "blur", () => {
      for (const set of [this.#held, this.#triggers]) set.clear();
      this.#stick = null;
    });
  }

  tap(code) {
    this.#tapped.add(code);
  }

  /** The input of one frame. */
  take() {
    const wasTapped = (...codes) => codes.some((it) => this.#tapped.has(it));
    const isDown = (...codes) => wasTapped(...codes) || codes.some((it) => this.#held.has(it));
    const input = {
      moveX: this.#stick?.x ?? isDown("KeyD", "ArrowRight") - isDown("KeyA", "ArrowLeft"),
      moveY: this.#stick?.y ?? isDown("KeyS", "ArrowDown") - isDown("KeyW", "ArrowUp"),
      aim: this.#aim,
      isFiring: this.#triggers.size > 0 || this.#held.has("Space"),
      clicks: wasTapped("Pointer", "Space"),
      launches: wasTapped("Rocket", "KeyE"),
    };
    this.#tapped.clear();
    return input;
  }

  release() {
    this.#listening.abort();
  }

  #begin(event) {
    const { pointerId, pointerType, button, clientX, clientY } = event;
    const isOnTheLeft = clientX < this.#canvas.clientWidth / 3;
    if (pointerType === "touch" && isOnTheLeft && this.#stick === null)
      this.#stick = { pointerId, clientX, clientY, x: 0, y: 0 };
    else if (button === 0) {
      this.#triggers.add(pointerId);
      this.tap("Pointer");
    }
    this.#follow(event);
  }

  /** The player's ship is in the middle of the canvas. */
  #follow({ pointerId, clientX, clientY }) {
    const [stick, { clientWidth, clientHeight }] = [this.#stick, this.#canvas];
    if (stick?.pointerId !== pointerId) {
      this.#aim = Math.atan2(clientY - clientHeight / 2, clientX - clientWidth / 2);
      return;
    }
    const [x, y] = [clientX - stick.clientX, clientY - stick.clientY];
    const length = Math.max(Math.hypot(x, y), STICK_REACH);
    Object.assign(stick, { x: x / length, y: y / length });
  }
}
