import { render } from "preact";
import { App } from "./shell/App";
import { startWatching } from "./state/watch";
import "./styles/index.css";

// A file that misses the drop zone would otherwise take the place of the page.
for (const event of ["dragover", "drop"]) {
  addEventListener(event, (missed) => {
    if ((missed as DragEvent).dataTransfer?.types.includes("Files")) missed.preventDefault();
  });
}

startWatching();
render(<App />, document.getElementById("app") as HTMLElement);
