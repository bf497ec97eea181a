// Two native selects, for a library to hide behind its own widget.
export function selects() {
  const options = "<option>Apple<option>Pineapple<option selected>Pear<option disabled>Plum<option>Quince";
  document.getElementById("app").innerHTML = `<form>
    <p><label for=One>One</label><select id=One style="width:300px">${options}</select>
    <p><label for=Several>Several</label><select id=Several multiple style="width:300px">${options}</select></form>`;
  const [one, several] = document.querySelectorAll("select");
  Object.defineProperty(window, "held", { get: () => ({ One: one.value, Several: [...several.selectedOptions].map((option) => option.value) }) });
  return [one, several];
}
