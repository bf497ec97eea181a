import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

const terminal = new Terminal();
terminal.open(document.getElementById("app"));
window.sent = "";
terminal.onData((keys) => {
  window.sent += keys;
  terminal.write(keys);
});
