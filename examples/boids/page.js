// Runs the server's own boids.js, and compares hashes with it once a second. No state is sent.
import { Body, createFlock, Position, Rock, sideFor, Velocity } from "./boids.js";

const HUES = 24;

const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const show = (id, text) => Object.assign(document.getElementById(id), { textContent: text });
const checkpoint = async (number) => (await fetch(`/checkpoints/${number}`)).json();

function draw(world, side) {
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.scale(canvas.width / side, canvas.height / side);
  pen.fillStyle = "#39445a";
  world.query(Position, Body, Rock).each((p, body) => {
    pen.beginPath();
    pen.arc(p.x, p.y, body.radius, 0, 2 * Math.PI);
    pen.fill();
  });
  const byHeading = Array.from({ length: HUES }, () => new Path2D());
  world.query(Position, Velocity).each((p, v) => {
    const heading = Math.atan2(v.y, v.x);
    const path = byHeading[Math.floor((heading / (2 * Math.PI) + 1) * HUES) % HUES];
    const [x, y] = [Math.cos(heading), Math.sin(heading)];
    path.moveTo(p.x + 2.5 * x, p.y + 2.5 * y);
    path.lineTo(p.x - 1.5 * x - y, p.y - 1.5 * y + x);
    path.lineTo(p.x - 1.5 * x + y, p.y - 1.5 * y - x);
  });
  for (const [hue, path] of byHeading.entries()) {
    pen.fillStyle = `hsl(${(360 * hue) / HUES} 75% 68%)`;
    pen.fill(path);
  }
}

async function fly() {
  let goal = await checkpoint(0);
  const [world, side] = [createFlock(goal.boids, { checks: false }), sideFor(goal.boids)];
  for (let number = 1, shown = performance.now(); ; number++) {
    const [next, first] = [checkpoint(number), world.tick];
    let busy = 0;
    while (world.tick < goal.tick) {
      // A screen may be faster than the ticks.
      while (performance.now() < shown + 1000 / 70) await new Promise(requestAnimationFrame);
      shown = performance.now();
      world.step();
      busy += performance.now() - shown;
      draw(world, side);
      await new Promise(requestAnimationFrame);
    }
    const hash = world.hash().toString(16).padStart(16, "0");
    const pace = (busy / Math.max(1, world.tick - first)).toFixed(1);
    show("pace", `${goal.boids.toLocaleString("en")} boids, ${pace} ms a tick`);
    show("own", hash);
    show("served", goal.hash);
    if (hash !== goal.hash) return `The hashes differ at tick ${goal.tick}`;
    show("verdict", `The same bits at tick ${goal.tick}`);
    goal = await next;
  }
}

const ending = await fly().catch((error) => `Stopped: ${error.message}`);
show("verdict", ending).classList.add("failed");
