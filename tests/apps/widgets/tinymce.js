import tinymce from "tinymce";
import "tinymce/icons/default";
import "tinymce/models/dom";
import "tinymce/skins/ui/oxide/skin.css";
import "tinymce/themes/silver";

document.getElementById("app").innerHTML = "<textarea><p>old = 1</p><p>older = 2</p></textarea>";
tinymce.init({ selector: "textarea", license_key: "gpl", skin: false, content_css: false, promotion: false, iframe_aria_text: "Text" });
window.text = () => {
  const { body } = new DOMParser().parseFromString(tinymce.activeEditor.getContent().replaceAll("<br>", "\n"), "text/html");
  return [...body.children].map((line) => line.textContent.replace(/^\u00a0$/, "").replaceAll("\u00a0", " ")).join("\n");
};
