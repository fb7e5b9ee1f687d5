import { WorldProvider } from "colonnade/react";
import { useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { MAX_NAME_LENGTH } from "../shared/names.js";
import { Hud } from "./hud.jsx";
import { play } from "./play.js";

function App() {
  const [visit, setVisit] = useState();
  const [trouble, setTrouble] = useState();
  // State would change too late for the second half of a double click.
  const isSeated = useRef(false);
  if (visit !== undefined) {
    return (
      <WorldProvider world={visit.game.view}>
        <Hud visit={visit} trouble={trouble} />
      </WorldProvider>
    );
  }

  function onRefused(reason) {
    isSeated.current = false;
    setVisit(undefined);
    setTrouble(reason);
  }
  function join(event) {
    event.preventDefault();
    if (isSeated.current) return;
    isSeated.current = true;
    const name = new FormData(event.target).get("name");
    // The address keeps it through a reload, for each window by itself.
    history.replaceState(null, "", `?${new URLSearchParams({ name })}`);
    setTrouble(undefined);
    setVisit(play(document.querySelector("canvas"), name, { onTrouble: setTrouble, onRefused }));
  }
  const name = new URLSearchParams(location.search).get("name");
  return (
    <form className="lobby panel" onSubmit={join}>
      <h1>ARENA</h1>
      <p>The most kills in a round wins. Green crosses repair your ship.</p>
      {trouble && <p role="alert">{trouble}</p>}
      <input name="name" placeholder="Your name" defaultValue={name} maxLength={MAX_NAME_LENGTH} />
      <button type="submit">Play</button>
    </form>
  );
}

createRoot(document.querySelector("main")).render(<App />);
