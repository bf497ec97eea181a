import * as monaco from "monaco-editor/editor/editor.main.js";

const app = document.getElementById("app");
app.style.height = "300px";
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([""]))) };
const editor = monaco.editor.create(app, { value: "old = 1\nolder = 2", language: "python", ariaLabel: "Text", editContext: location.hash !== "#textarea" });
window.text = () => editor.getValue();
