import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/python/python.js";

const options = { value: "old = 1\nolder = 2", mode: "python", lineNumbers: true, autoCloseBrackets: true, screenReaderLabel: "Text" };
const editor = CodeMirror(document.getElementById("app"), options);
window.text = () => editor.getValue();
