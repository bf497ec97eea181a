import { Checkbox, Label, RadioGroup, Select, Switch } from "radix-ui";
import { createRoot } from "react-dom/client";

const box = { width: 30, height: 20 };
const For = ({ id, children }) => <Label.Root htmlFor={id}>{children}</Label.Root>;

createRoot(document.getElementById("app")).render(
  <form action="/submit" style={{ display: "grid", justifyItems: "start" }}>
    <For id="a">Email</For>
    <input id="a" name="email" />
    <For id="b">Dark mode</For>
    <Switch.Root id="b" name="dark" style={box} />
    <Checkbox.Root id="c" name="terms" style={box} />
    <For id="c">Accept terms</For>
    <RadioGroup.Root name="plan" defaultValue="monthly">
      <RadioGroup.Item id="d" value="monthly" style={box} />
      <For id="d">Monthly plan</For>
      <RadioGroup.Item id="e" value="yearly" style={box} />
      <For id="e">Yearly plan</For>
    </RadioGroup.Root>
    <For id="f">Currency</For>
    <Select.Root name="currency" defaultValue="Euro">
      <Select.Trigger id="f"><Select.Value /></Select.Trigger>
      <Select.Portal>
        <Select.Content style={{ background: "white" }}>
          <Select.Viewport>
            {["Euro", "Yen"].map((name) => <Select.Item key={name} value={name}><Select.ItemText>{name}</Select.ItemText></Select.Item>)}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
    <button>Send</button>
  </form>,
);
