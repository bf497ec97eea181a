import { Select, Slider } from "radix-ui";
import { FRUIT, Field, mount } from "./common.jsx";

const slider = (props, names) => (value, set, name) => (
  <Slider.Root defaultValue={[value].flat()} onValueCommit={(now) => set(names ? now : now[0])} style={{ position: "relative", display: "flex", height: 20 }} {...props}>
    <Slider.Track style={{ flexGrow: 1, background: "gray" }} />
    {(names ?? [name]).map((label) => <Slider.Thumb key={label} aria-label={label} style={{ display: "block", width: 20, height: 20, background: "blue" }} />)}
  </Slider.Root>
);

mount(
  <form>
    <Field name="One" first="Pear">
      {(value, set, name) => (
        <Select.Root value={value} onValueChange={set} name={name}>
          <Select.Trigger aria-label={name}><Select.Value /><Select.Icon /></Select.Trigger>
          <Select.Portal>
            <Select.Content style={{ background: "white" }}>
              <Select.Viewport>
                {FRUIT.map((label) => <Select.Item key={label} value={label} disabled={label === "Plum"}><Select.ItemText>{label}</Select.ItemText></Select.Item>)}
              </Select.Viewport>
            </Select.Content>
          </Select.Portal>
        </Select.Root>
      )}
    </Field>
    <Field name="Level" first={10}>{slider()}</Field>
    <Field name="Wide" first={0}>{slider({ max: 100000 })}</Field>
    <Field name="Reversed" first={10}>{slider({ dir: "rtl" })}</Field>
    <Field name="Range" first={[20, 50]}>{slider({}, ["From", "To"])}</Field>
  </form>,
);
