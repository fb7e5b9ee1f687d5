// Draws one frame's view.
import { not, optional } from "colonnade/schema";
import {
  Aim,
  Body,
  Bounds,
  Health,
  Pilot,
  Position,
  RepairKit,
  Rock,
  Rocket,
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
  drawRocket,
  drawShadows,
  drawShip,
} from "./shapes.js";

/** To a corner of the window. It is short of the view, so nothing appears out of thin air. */
const REACH = VIEW_RADIUS - 150;

function drawShips(pen, view) {
  const ships = view.query(Position, Aim, Pilot, Health, optional(Shield), not(Wrecked));
  ships.each((position, { angle }, pilot, health, shield) =>
    at(pen, position, () => {
      drawShip(pen, { hue: pilot.hue, angle, isShielded: shield !== null });
      drawLabel(pen, pilot, health.now);
    }),
  );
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

export function drawScene(canvas, view, own, effects) {
  const camera = own && view.tryGet(own, Position);
  if (!camera) return;
  const pen = penFor(canvas);
  const rocks = [];
  view.query(Position, Body, Rock).each(({ x, y }, { radius }) => rocks.push({ x, y, radius }));
  at(pen, { x: -camera.x, y: -camera.y }, () => {
    drawFloor(pen, view.get(Bounds.radius), camera, REACH);
    effects.drawTrails(pen);
    drawShips(pen, view);
    drawShadows(pen, camera, rocks, REACH);
    view.query(Position, RepairKit).each((p) => at(pen, p, () => drawKit(pen, view.tick)));
    for (const rock of rocks) at(pen, rock, () => drawRock(pen, rock.radius));
    view.query(Position, Rocket).each((p) => at(pen, p, () => drawRocket(pen)));
    effects.draw(pen, view);
  });
  if (effects.pain > 0) drawPain(pen, effects.pain);
}
