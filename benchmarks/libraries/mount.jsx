import { Component } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

/** A demo that throws leaves a gap, and the rest of the page stays. */
class Boundary extends Component {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? null : this.props.children;
  }
}

export function mount(demos) {
  const page = demos.map((Demo, index) => (
    // The transform keeps a demo's fixed bars and buttons inside its own box, off the other demos.
    <div key={index} style={{ margin: 24, transform: "translateZ(0)" }}>
      <Boundary>
        <Demo />
      </Boundary>
    </div>
  ));
  // At once, so that the load event comes after the first render.
  flushSync(() => createRoot(document.getElementById("demos")).render(page));
}
