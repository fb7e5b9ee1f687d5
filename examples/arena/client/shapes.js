// How each thing looks. All are drawn around the origin, in the arena's units.
import { FULL_HEALTH, ROCKET, SHIP_RADIUS } from "../shared/rules.js";

export const TURN = 2 * Math.PI;
export const colour = (hue, alpha = 1, light = 70) => `hsl(${hue} 95% ${light}% / ${alpha})`;

/** From 0 up to 1, and always the same for one seed. */
export const noise = (seed) => Math.abs(Math.sin(seed * 12.9898) * 43758.5453) % 1;

export function path(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

export function circle(pen, radius) {
  pen.beginPath();
  pen.arc(0, 0, radius, 0, TURN);
}

export function stroke(pen, style, width) {
  Object.assign(pen, { strokeStyle: style, lineWidth: width });
  pen.stroke();
}

export function fill(pen, style) {
  pen.fillStyle = style;
  pen.fill();
}

export function glow(pen, radius, hue, alpha) {
  const gradient = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  gradient.addColorStop(0, colour(hue, alpha));
  gradient.addColorStop(1, colour(hue, 0));
  circle(pen, radius);
  fill(pen, gradient);
}

/** Draws with the origin at a point. */
export function at(pen, { x, y }, draw) {
  pen.save();
  pen.translate(x, y);
  draw();
  pen.restore();
}

export function drawFloor(pen, radius, camera, reach) {
  const CELL = 80;
  pen.save();
  circle(pen, radius);
  fill(pen, "#0c1326");
  stroke(pen, colour(200, 0.1), 26);
  stroke(pen, colour(195, 0.85), 3);
  pen.beginPath();
  const chord = (offset) => Math.sqrt(Math.max(radius ** 2 - offset ** 2, 0));
  for (let offset = -reach; offset <= reach + CELL; offset += CELL) {
    const [x, y] = [camera.x, camera.y].map((it) => Math.floor((it + offset) / CELL) * CELL);
    pen.moveTo(x, -chord(x));
    pen.lineTo(x, chord(x));
    pen.moveTo(-chord(y), y);
    pen.lineTo(chord(y), y);
  }
  stroke(pen, "#16213e", 1.5);
  pen.restore();
}

/** A fluted column, seen from above. */
export function drawRock(pen, radius) {
  const flutes = 2 * Math.round(radius / 5);
  at(pen, { x: 7, y: 9 }, () => {
    circle(pen, radius + 2);
    fill(pen, "#0006");
  });
  const corner = (_, step) => {
    const [angle, reach] = [(step * TURN) / (2 * flutes), radius + (step % 2 ? -3 : 1)];
    return [Math.cos(angle) * reach, Math.sin(angle) * reach];
  };
  path(pen, Array.from({ length: 2 * flutes }, corner));
  pen.closePath();
  fill(pen, "#222e50");
  stroke(pen, "#51649b", 2);
  circle(pen, radius * 0.68);
  fill(pen, "#2b3960");
  stroke(pen, "#3c4d7e", 1.5);
}

/** What the columns hide from the camera. The server sends no ship that is well inside it. */
export function drawShadows(pen, camera, rocks, reach) {
  pen.beginPath();
  for (const { x, y, radius } of rocks) {
    const [apart, bearing] = [
      Math.hypot(x - camera.x, y - camera.y),
      Math.atan2(y - camera.y, x - camera.x),
    ];
    const spread = Math.asin(Math.min(radius / apart, 1));
    const point = (side, length) => {
      const angle = bearing + side * spread;
      return [camera.x + Math.cos(angle) * length, camera.y + Math.sin(angle) * length];
    };
    const tangent = apart * Math.cos(spread);
    pen.moveTo(...point(-1, tangent));
    for (const side of [-1, 0, 1]) pen.lineTo(...point(side, 2 * reach));
    pen.lineTo(...point(1, tangent));
  }
  fill(pen, "#05070fe8");
}

export const ROCKET_HUE = 30;

export function drawRocket(pen) {
  glow(pen, 26, ROCKET_HUE, 0.6);
  circle(pen, ROCKET.radius);
  fill(pen, colour(ROCKET_HUE, 1, 88));
}

export function drawKit(pen, tick) {
  glow(pen, 36 + 4 * Math.sin(tick / 10), 140, 0.35);
  pen.fillStyle = colour(140);
  pen.fillRect(-10, -3.5, 20, 7);
  pen.fillRect(-3.5, -10, 7, 20);
}

export function drawShip(pen, { hue, angle, isShielded }) {
  glow(pen, 3 * SHIP_RADIUS, hue, 0.25);
  if (isShielded) {
    circle(pen, SHIP_RADIUS + 9);
    fill(pen, "#ffffff14");
    stroke(pen, "#ffffff99", 1.5);
  }
  pen.save();
  pen.rotate(angle);
  path(pen, [
    [25, 0],
    [-16, 14],
    [-8, 0],
    [-16, -14],
  ]);
  pen.closePath();
  fill(pen, colour(hue, 1, 24));
  stroke(pen, colour(hue), 2.5);
  circle(pen, 3);
  fill(pen, "#fff");
  pen.restore();
}

export function drawLabel(pen, { name, isBot, hue }, health) {
  const [WIDTH, TOP] = [40, -SHIP_RADIUS - 16];
  pen.font = `${isBot ? "" : "bold "}14px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.fillStyle = isBot ? "#8c9bbd" : "#fff";
  pen.fillText(name, 0, TOP - 6);
  pen.fillStyle = "#ffffff26";
  pen.fillRect(-WIDTH / 2, TOP, WIDTH, 3);
  pen.fillStyle = colour(hue);
  pen.fillRect(-WIDTH / 2, TOP, (WIDTH * health) / FULL_HEALTH, 3);
}
