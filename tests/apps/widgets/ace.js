import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-python.js";

document.getElementById("app").style.height = "300px";
const editor = ace.edit("app", { value: "old = 1\nolder = 2", mode: "ace/mode/python" });
window.text = () => editor.getValue();
