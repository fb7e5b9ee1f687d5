// No library: typed arrays, and a grid of flat arrays over a square whose size is known. A counting
// sort copies the boids into cell order, so three cells side by side are one run of memory.
import { indexedAccess, storeWriter, typedStores } from "./shared/adapter.js";
import { TICK_RATE } from "./shared/loops.js";

export function createWorld(schema, { capacity }) {
  const stores = typedStores(schema, capacity);
  let count = 0;
  let tick;

  function spawner(values) {
    const write = storeWriter(stores, values);
    return () => {
      write(count);
      return count++;
    };
  }

  return {
    ...indexedAccess(stores, spawner),
    addFlocking(rules) {
      tick = flocking(stores, count, rules);
    },
    step: () => tick(),
  };
}

function flocking({ Position, Velocity, Steering }, count, { side, sight, personalSpace }) {
  const dt = 1 / TICK_RATE;
  // With a border of empty cells, no search needs clamping.
  const width = Math.floor(side / sight) + 3;
  const starts = new Int32Array(width * width + 1);
  const cells = new Int32Array(count);
  const ids = new Int32Array(count);
  const [xs, ys, vxs, vys] = Array.from({ length: 4 }, () => new Float32Array(count));

  function move() {
    const { x, y } = Position;
    const { x: vx, y: vy } = Velocity;
    for (let i = 0; i < count; i++) {
      const nextX = x[i] + vx[i] * dt;
      const nextY = y[i] + vy[i] * dt;
      x[i] = nextX < side ? nextX : nextX - side;
      y[i] = nextY < side ? nextY : nextY - side;
    }
  }

  function sort() {
    const { x, y } = Position;
    const { x: vx, y: vy } = Velocity;
    starts.fill(0);
    for (let i = 0; i < count; i++) {
      cells[i] = (((y[i] / sight) | 0) + 1) * width + ((x[i] / sight) | 0) + 1;
      starts[cells[i]]++;
    }
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    for (let i = 0; i < count; i++) {
      const at = --starts[cells[i]];
      ids[at] = i;
      xs[at] = x[i];
      ys[at] = y[i];
      vxs[at] = vx[i];
      vys[at] = vy[i];
    }
  }

  function steer() {
    const { x: steerX, y: steerY } = Steering;
    for (let at = 0; at < count; at++) {
      const id = ids[at];
      const x = xs[at];
      const y = ys[at];
      let seen = 0;
      let pullX = 0;
      let pullY = 0;
      let pushX = 0;
      let pushY = 0;
      for (let row = cells[id] - width, rows = 0; rows < 3; row += width, rows++) {
        for (let other = starts[row - 1], end = starts[row + 2]; other < end; other++) {
          const dx = xs[other] - x;
          const dy = ys[other] - y;
          const squared = dx * dx + dy * dy;
          if (squared > sight * sight || other === at) continue;
          seen++;
          pullX += dx + vxs[other];
          pullY += dy + vys[other];
          if (squared < personalSpace * personalSpace) {
            pushX -= dx;
            pushY -= dy;
          }
        }
      }
      steerX[id] = seen > 0 ? pullX / seen - vxs[at] + pushX : 0;
      steerY[id] = seen > 0 ? pullY / seen - vys[at] + pushY : 0;
    }
  }

  return () => {
    move();
    sort();
    steer();
  };
}
