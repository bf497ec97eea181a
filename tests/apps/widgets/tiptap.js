import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";

const editorProps = { attributes: { "aria-label": "Text" } };
const editor = new Editor({ element: document.getElementById("app"), extensions: [StarterKit], content: "<h1>old = 1</h1><p>older = 2</p>", editorProps });
window.text = () => editor.getText({ blockSeparator: "\n" });
