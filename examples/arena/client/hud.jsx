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
import { Network } from "./network.jsx";
import { colour } from "./shapes.js";

const LEADERS = 8;
const FEED_LINES = 4;
const HELP = matchMedia("(pointer: coarse)").matches
  ? "Drag on the left to fly · touch to fire"
  : "WASD to fly · click to fire · right click or E for a rocket";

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
  const view = useWorld();
  const pilotOf = (entity) => entity && view.tryGet(entity, Pilot);
  const [kills, setKills] = useState([]);
  const [result, setResult] = useState();
  useOn(Kill, ({ killer, victim }) => {
    const kill = { killer: pilotOf(killer), victim: pilotOf(victim) };
    setKills((old) => [...old, { ...kill, key: (old.at(-1)?.key ?? 0) + 1 }].slice(-FEED_LINES));
  });
  useOn(RoundOver, ({ winner }) => setResult({ key: view.tick, winner: pilotOf(winner) }));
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
        <p key={result.key} className="banner result panel">
          {result.winner ? (
            <>
              <Name pilot={result.winner} /> wins the round
            </>
          ) : (
            "The round is a draw"
          )}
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
      {isWrecked ? "Wrecked. A new ship is on its way…" : HELP}
    </div>
  );
}

export function Hud({ visit, trouble }) {
  const ship = useQueryFirst(Gun);
  const message = trouble ?? (ship === null && "Connecting…");
  return (
    <>
      {message && (
        <p role="alert" className="banner panel">
          {message}
        </p>
      )}
      {ship !== null && (
        <>
          <Scoreboard ship={ship} />
          <Clock />
          <News />
          <Status ship={ship} />
          <Network visit={visit} />
          <button
            type="button"
            className="rocket panel"
            onPointerDown={() => visit.controls.tap("Rocket")}
          >
            Rocket
          </button>
        </>
      )}
    </>
  );
}
