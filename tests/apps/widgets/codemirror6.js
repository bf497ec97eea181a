import { python } from "@codemirror/lang-python";
import { EditorView, basicSetup } from "codemirror";

const extensions = [basicSetup, python(), EditorView.contentAttributes.of({ "aria-label": "Text" }), EditorView.theme({ "&": { height: "300px" } })];
const editor = new EditorView({ doc: "old = 1\nolder = 2", extensions, parent: document.getElementById("app") });
window.text = () => editor.state.doc.toString();
