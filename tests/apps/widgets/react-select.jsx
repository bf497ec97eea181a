import Select from "react-select";
import AsyncSelect from "react-select/async";
import { FRUIT, Field, asOptions, mount, searchFruit } from "./common.jsx";

const options = asOptions(FRUIT);
const labels = (value) => (Array.isArray(value) ? value.map(labels) : value?.label);
const field = (name, first, Kind, props) => (
  <Field name={name} first={first} as={labels}>
    {(value, set) => <Kind aria-label={name} options={options} value={value} onChange={set} isOptionDisabled={(option) => option.disabled} {...props} />}
  </Field>
);

mount(
  <>
    {field("One", options[2], Select, { isSearchable: false })}
    {field("Searched", options[2], Select, { isClearable: true, menuPortalTarget: document.body })}
    {field("Remote", options[2], AsyncSelect, { loadOptions: (text) => searchFruit(text).then((found) => options.filter(({ label }) => found.includes(label))) })}
    {field("Several", [options[2]], Select, { isMulti: true })}
  </>,
);
