import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/range/range.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/themes/light.css";

const options = ["Apple", "Pineapple", "Pear", "Plum", "Quince"].map((label) => `<sl-option value=${label} ${label === "Plum" ? "disabled" : ""}>${label}</sl-option>`).join("");
document.getElementById("app").innerHTML = `<sl-select label=One value=Pear>${options}</sl-select>
  <sl-select label=Several value=Pear multiple>${options}</sl-select><sl-range label=Level value=10></sl-range>`;
window.held = { One: "Pear", Several: ["Pear"], Level: 10 };
addEventListener("sl-change", ({ target }) => (window.held[target.label] = target.value));
