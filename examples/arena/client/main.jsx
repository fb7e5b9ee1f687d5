import { WorldProvider } from "colonnade/react";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { MAX_NAME_LENGTH } from "../shared/protocol.js";
import { Hud } from "./hud.jsx";
import { play } from "./play.js";

function App() {
  const [{ replica, name, problem }, setState] = useState({});
  if (replica !== undefined) {
    return (
      <WorldProvider world={replica}>
        <Hud />
      </WorldProvider>
    );
  }

  function join(form) {
    const name = form.get("name");
    const onEnd = (problem) => setState({ name, problem });
    setState({ replica: play(document.querySelector("canvas"), name, onEnd) });
  }
  return (
    <form className="lobby panel" action={join}>
      <h1>ARENA</h1>
      <p>The most kills in a round wins. Green crosses repair your ship.</p>
      {problem && <p role="alert">{problem}</p>}
      <input name="name" placeholder="Your name" defaultValue={name} maxLength={MAX_NAME_LENGTH} />
      <button type="submit">Play</button>
    </form>
  );
}

createRoot(document.querySelector("main")).render(<App />);
