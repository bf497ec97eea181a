import Quill from "quill";
import "quill/dist/quill.snow.css";

const editor = new Quill("#app", { theme: "snow", placeholder: "Write" });
editor.setText("old = 1\nolder = 2");
editor.root.ariaLabel = "Text";
window.text = () => editor.getText().slice(0, -1);
