export const LIMIT = 6;

export function lengthOf({ x, y }: { x: number; y: number }, scale = 1): number {
  const square = (side: number) => side * side;
  return Math.sqrt(square(x) + square(y)) * scale;
}
