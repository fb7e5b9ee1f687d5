/**
 * Gives a function to call after each tick. On a terminal it redraws one line; into a pipe or a log
 * it prints a line at each quarter. `status` is called only when there is something to print.
 */
export function progressLine(label, ticks) {
  const { stdout } = process;
  const stride = Math.ceil(ticks / (stdout.isTTY ? 100 : 4));
  return (tick, status) => {
    if (tick % stride !== 0 && tick !== ticks) return;
    const line = `${label.padEnd(6)}  tick ${tick}/${ticks}, ${status()}`;
    if (stdout.isTTY) stdout.write(`\r${line}\x1b[K${tick === ticks ? "\n" : ""}`);
    else console.log(line);
  };
}
