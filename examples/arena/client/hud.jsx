// All that is text. Each part renders only when a value that it reads has changed.
import {
  useComponent,
  useField,
  useHas,
  useOn,
  useQuery,
  useQueryFirst,
  useWorld,
} from "colonnade/react";
import { sortBy } from "colonnade/schema";
import { useState } from "react";
import {
  Gun,
  Health,
  Kill,
  Pilot,
  Round,
  RoundOver,
  Score,
  Wrecked,
} from "../shared/definitions.js";
import { FULL_HEALTH } from "../shared/rules.js";
import { colour } from "./shapes.js";

const LEADERS = 8;
const FEED_LINES = 4;

function Name({ pilot }) {
  return pilot ? <bdi style={{ color: colour(pilot.hue) }}>{pilot.name}</bdi> : "someone";
}

function Row({ entity, rank }) {
  const pilot = useComponent(entity, Pilot);
  const score = useComponent(entity, Score);
  return (
    <tr className={useHas(entity, Gun) ? "own" : undefined}>
      <td>{rank}</td>
      <td>
        <Name pilot={pilot} /> {pilot?.isBot && <small>bot</small>}
      </td>
      <td>{score?.kills}</td>
      <td>{score?.deaths}</td>
    </tr>
  );
}

function Scoreboard({ ship }) {
  const ranking = useQuery(sortBy(Score.kills, "desc"));
  const row = (entity, at) =>
    (at < LEADERS || entity === ship) && <Row key={entity} entity={entity} rank={at + 1} />;
  return (
    <table className="scoreboard panel">
      <thead>
        <tr>
          <th>#</th>
          <th>PILOT</th>
          <th>KILLS</th>
          <th>LOST</th>
        </tr>
      </thead>
      <tbody>{ranking.map(row)}</tbody>
    </table>
  );
}

function Clock() {
  const seconds = useField(Round.secondsLeft);
  const text = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return <p className="clock panel">{text}</p>;
}

function News() {
  const replica = useWorld();
  const pilotOf = (entity) => entity && replica.tryGet(entity, Pilot);
  const [kills, setKills] = useState([]);
  const [result, setResult] = useState();
  useOn(Kill, ({ killer, victim }) => {
    const kill = { killer: pilotOf(killer), victim: pilotOf(victim) };
    setKills((old) => [...old, { ...kill, key: (old.at(-1)?.key ?? 0) + 1 }].slice(-FEED_LINES));
  });
  useOn(RoundOver, ({ winner }) => setResult({ key: replica.tick, winner: pilotOf(winner) }));
  return (
    <>
      <ul className="feed">
        {kills.map(({ key, killer, victim }) => (
          <li key={key} className="panel">
            <Name pilot={killer} /> wrecked <Name pilot={victim} />
          </li>
        ))}
      </ul>
      {result && (
        <p key={result.key} className="banner panel">
          <Name pilot={result.winner} /> wins the round
        </p>
      )}
    </>
  );
}

function Status({ ship }) {
  const share = (useField(ship, Health.now) ?? 0) / FULL_HEALTH;
  const isWrecked = useHas(ship, Wrecked);
  return (
    <div className="status panel">
      <div className="bar">
        <div style={{ width: `${100 * share}%`, background: colour(140 * share) }} />
      </div>
      {isWrecked
        ? "Wrecked. A new ship is on its way…"
        : "WASD to fly · mouse to aim · click to fire"}
    </div>
  );
}

export function Hud() {
  const ship = useQueryFirst(Gun);
  if (ship === null) return <p className="banner panel">Connecting…</p>;
  return (
    <>
      <Scoreboard ship={ship} />
      <Clock />
      <News />
      <Status ship={ship} />
    </>
  );
}
