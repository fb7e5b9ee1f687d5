// Lets a player feel what latency and loss do, with prediction and without.
import { useEffect, useState } from "react";

export function Network({ visit }) {
  const [{ lag, loss }, setWorse] = useState({ lag: 0, loss: 0 });
  const [{ roundTrip, corrections }, setStats] = useState(() => visit.game.stats());
  useEffect(
    () => visit.connection.worsen({ latency: lag / 2000, loss: loss / 100 }),
    [visit, lag, loss],
  );
  useEffect(() => {
    const timer = setInterval(() => setStats(visit.game.stats()), 500);
    return () => clearInterval(timer);
  }, [visit]);

  const slider = (name, value, max, step) => (
    <input
      type="range"
      {...{ value, max, step }}
      onChange={({ target }) => setWorse({ lag, loss, [name]: target.valueAsNumber })}
    />
  );
  // A control that kept the focus would take the arrow keys and the space bar.
  return (
    <details
      className="network panel"
      onPointerUp={() => setTimeout(() => document.activeElement.blur())}
    >
      <summary>
        {Math.round(1000 * roundTrip)} ms · {corrections} corrections
      </summary>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the slider is one */}
      <label>
        Add latency: {lag} ms {slider("lag", lag, 400, 10)}
      </label>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the slider is one */}
      <label>
        Lose packets: {loss}% {slider("loss", loss, 30, 1)}
      </label>
      <label>
        <input
          type="checkbox"
          defaultChecked
          onChange={({ target }) => visit.setPredicting(target.checked)}
        />{" "}
        Predict
      </label>
    </details>
  );
}
