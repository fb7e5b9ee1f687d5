// Draws one interpolated moment of the replica.
import { not, optional } from "colonnade/schema";
import {
  Aim,
  Body,
  Bounds,
  Gun,
  Health,
  Pilot,
  Position,
  RepairKit,
  Rock,
  Shield,
  Wrecked,
} from "../shared/definitions.js";
import { VIEW_RADIUS } from "../shared/rules.js";
import {
  at,
  colour,
  drawFloor,
  drawKit,
  drawLabel,
  drawRock,
  drawShip,
  path,
  stroke,
} from "./shapes.js";

/** To a corner of the window. It is short of the view, so nothing appears out of thin air. */
const REACH = VIEW_RADIUS - 150;
const TRAIL = [3, 6, 9, 12, 15, 18];

/** A trail is where the replica's history says that the ship was. */
function drawTrail(pen, earlier, ship, from, hue) {
  for (const [step, moment] of earlier.entries()) {
    const to = moment.tryGet(ship, Position);
    if (to === undefined || moment.has(ship, Wrecked)) return;
    const left = 1 - step / earlier.length;
    path(pen, [
      [from.x, from.y],
      [to.x, to.y],
    ]);
    stroke(pen, colour(hue, 0.35 * left), 10 * left);
    from = to;
  }
}

function drawShips(pen, { replica, moment, aim }) {
  const earlier = TRAIL.map((ticks) => replica.at(moment.tick - ticks));
  const ships = moment.query(Position, Aim, Pilot, Health, optional(Shield), not(Wrecked));
  ships.each((position, { angle }, pilot, health, shield, ship) => {
    const { hue } = pilot;
    drawTrail(pen, earlier, ship, position, hue);
    at(pen, position, () => {
      // The player's own ship turns with the mouse, without waiting for the server.
      const isOwn = moment.has(ship, Gun);
      drawShip(pen, { hue, angle: isOwn ? aim : angle, isShielded: shield !== null });
      drawLabel(pen, pilot, health.now);
    });
  });
}

function drawPain(pen, pain) {
  const gradient = pen.createRadialGradient(0, 0, REACH / 2, 0, 0, REACH);
  gradient.addColorStop(0, colour(355, 0, 50));
  gradient.addColorStop(1, colour(355, 0.35 * pain, 50));
  pen.fillStyle = gradient;
  pen.fillRect(-REACH, -REACH, 2 * REACH, 2 * REACH);
}

/** Clears the canvas, and gives a pen whose origin is in its middle. */
function penFor(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d", { alpha: false });
  const zoom = Math.hypot(width, height) / 2 / REACH;
  pen.setTransform(zoom, 0, 0, zoom, width / 2, height / 2);
  Object.assign(pen, { fillStyle: "#05070f", lineJoin: "round" });
  pen.fillRect(-REACH, -REACH, 2 * REACH, 2 * REACH);
  return pen;
}

export function drawScene(canvas, scene) {
  const { moment, effects } = scene;
  const own = moment.query(Gun).first;
  if (own === null) return;
  const [pen, camera] = [penFor(canvas), moment.get(own, Position)];
  at(pen, { x: -camera.x, y: -camera.y }, () => {
    drawFloor(pen, moment.get(Bounds.radius), camera, REACH);
    moment.query(Position, RepairKit).each((p) => at(pen, p, () => drawKit(pen, moment.tick)));
    moment
      .query(Position, Body, Rock)
      .each((p, body) => at(pen, p, () => drawRock(pen, body.radius)));
    drawShips(pen, scene);
    effects.draw(pen, moment);
  });
  const pain = effects.pain(moment.tick);
  if (pain > 0) drawPain(pen, pain);
}
