import { World } from "colonnade";
import * as reactBindings from "colonnade/react";
import * as solidBindings from "colonnade/solid";
import { act as actInReact, createElement, StrictMode, version } from "react";
import { createRoot } from "react-dom/client";
import * as Solid from "solid-js";
import { render } from "solid-js/web";
import { afterEach, expect, vi } from "vitest";

globalThis.IS_REACT_ACT_ENVIRONMENT = true;

// React 18 renders a failing component again within an event. A browser then reports what it throws
// to the window, where vitest would let it out of `dispatchEvent`. `act` throws it all the same.
if (version.startsWith("18.")) {
  Object.assign(window.happyDOM.settings, {
    disableErrorCapturing: false,
    errorCapture: "tryAndCatch",
  });
  window.addEventListener("error", (event) => event.preventDefault());
}

export const isSolid2 = "flush" in Solid;
/** Solid 2 shows a write in a microtask, for which these tests do not wait. */
const settle = isSolid2 ? Solid.flush : () => {};

/** Makes a change, and lets both frameworks show it. */
export function act(change) {
  actInReact(change);
  settle();
}

/** One whose writes show at once. */
export function createSignal(first) {
  const [get, set] = Solid.createSignal({ value: first });
  return [
    () => get().value,
    (value) => {
      set({ value });
      settle();
    },
  ];
}

/** Solid 2 warns of what it takes for a mistake. */
const warn = vi.spyOn(console, "warn");

/** The frames that have been asked for. Tests run them by hand. */
export const requests = new Map();
let requested = 0;
vi.stubGlobal("requestAnimationFrame", (run) => requests.set(++requested, run) && requested);
vi.stubGlobal("cancelAnimationFrame", (request) => requests.delete(request));

export function frame() {
  const due = [...requests.values()];
  requests.clear();
  act(() => {
    for (const run of due) run();
  });
}

const mounted = new Set();
export function unmountAll() {
  for (const unmount of mounted) unmount();
  mounted.clear();
}
afterEach(() => {
  unmountAll();
  expect(requests.size).toBe(0);
  const isOfThrownError = ([text]) => text.startsWith("[REACTIVITY_HALTED]");
  expect(warn.mock.calls.splice(0).filter((it) => !isOfThrownError(it))).toEqual([]);
});

export const react = {
  ...reactBindings,
  h: createElement,
  call: (name, ...given) => react[`use${name}`](...given),
  mount(world, content, { strict = false } = {}) {
    const page = document.createElement("div");
    const root = createRoot(page);
    const show = (shown, next) => {
      const tree = createElement(
        reactBindings.WorldProvider,
        { world: shown },
        createElement(next),
      );
      act(() => root.render(strict ? createElement(StrictMode, null, tree) : tree));
    };
    mounted.add(() => act(() => root.unmount()));
    show(world, content);
    return Object.assign(page, { show });
  },
  /** The value of each render. */
  watch(world, name, ...given) {
    const values = [];
    react.mount(world, () => void values.push(react.call(name, ...given)));
    return values;
  },
};

function made(child) {
  if (typeof child === "function" && child.length > 0) return (given) => made(child(given));
  return child?.make ? child.make() : child;
}

export const solid = {
  ...solidBindings,
  /** As Solid's compiler does, it makes children only when they are asked for. */
  h(type, props, ...children) {
    const get = () => (children.length === 1 ? made(children[0]) : children.map(made));
    const all = Object.defineProperties({}, Object.getOwnPropertyDescriptors(props ?? {}));
    Object.defineProperty(all, "children", { get });
    return { make: () => Solid.createComponent((given) => made(type(given)), all) };
  },
  call: (name, ...given) => solid[`create${name}`](...given),
  mount(world, content) {
    const page = document.createElement("div");
    const props =
      typeof world === "function"
        ? {
            get world() {
              return world();
            },
          }
        : { world };
    mounted.add(render(solid.h(solidBindings.WorldProvider, props, solid.h(content)).make, page));
    return page;
  },
  watch(world, name, ...given) {
    const values = [];
    solid.mount(world, () => {
      const value = solid.call(name, ...given);
      Solid.createRenderEffect(
        () => void values.push(value()),
        () => {},
      );
    });
    return values;
  },
};

export const FRAMEWORKS = [
  ["React", react],
  ["Solid", solid],
];

/** A world that counts the observers that have not been stopped. */
export function countingWorld() {
  const world = new World();
  const { on } = world;
  const active = new Set();
  world.on = (...given) => {
    const stop = on(...given);
    active.add(stop);
    return () => {
      active.delete(stop);
      stop();
    };
  };
  return { world, active };
}
