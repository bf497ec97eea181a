import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";

const editor = createEditor({ onError: console.error });
editor.setRootElement(Object.assign(document.getElementById("app"), { contentEditable: "true", ariaLabel: "Text" }));
registerRichText(editor);
editor.update(() => $getRoot().append(...["old = 1", "older = 2"].map((line) => $createParagraphNode().append($createTextNode(line)))));
window.text = () => editor.read(() => $getRoot().getChildren().map((line) => line.getTextContent()).join("\n"));
