import { Combobox, ComboboxInput, ComboboxOption, ComboboxOptions, Label, Listbox, ListboxButton, ListboxOption, ListboxOptions } from "@headlessui/react";
import { useState } from "react";
import { FRUIT, Field, mount } from "./common.jsx";

const listbox = (multiple) => (value, set, name) => (
  <Listbox value={value} onChange={set} multiple={multiple}>
    <Label>{name}</Label>
    <ListboxButton>{multiple ? `${value.length} chosen` : value}</ListboxButton>
    <ListboxOptions anchor="bottom" style={{ background: "white" }}>
      {FRUIT.map((label) => <ListboxOption key={label} value={label} disabled={label === "Plum"}>{label}</ListboxOption>)}
    </ListboxOptions>
  </Listbox>
);

function Searched({ value, set }) {
  const [text, setText] = useState("");
  return (
    <Combobox value={value} onChange={set} onClose={() => setText("")}>
      <ComboboxInput aria-label="Searched" onChange={(event) => setText(event.target.value)} />
      <ComboboxOptions anchor="bottom" style={{ background: "white" }}>
        {FRUIT.filter((label) => label.includes(text)).map((label) => <ComboboxOption key={label} value={label} disabled={label === "Plum"}>{label}</ComboboxOption>)}
      </ComboboxOptions>
    </Combobox>
  );
}

mount(
  <>
    <Field name="One" first="Pear">{listbox(false)}</Field>
    <Field name="Several" first={["Pear"]}>{listbox(true)}</Field>
    <Field name="Searched" first="Pear">{(value, set) => <Searched value={value} set={set} />}</Field>
  </>,
);
