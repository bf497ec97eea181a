import Autocomplete from "@mui/material/Autocomplete";
import FormControl from "@mui/material/FormControl";
import InputLabel from "@mui/material/InputLabel";
import MenuItem from "@mui/material/MenuItem";
import Select from "@mui/material/Select";
import Slider from "@mui/material/Slider";
import TextField from "@mui/material/TextField";
import { FRUIT, Field, mount } from "./common.jsx";

const select = (props) => (value, set, name) => (
  <FormControl fullWidth>
    <InputLabel id={name}>{name}</InputLabel>
    <Select labelId={name} label={name} value={value} onChange={(event) => set(event.target.value)} {...props}>
      {FRUIT.map((label) => <MenuItem key={label} value={label} disabled={label === "Plum"}>{label}</MenuItem>)}
    </Select>
  </FormControl>
);
const autocomplete = (props) => (value, set, name) => (
  <Autocomplete options={FRUIT} value={value} onChange={(_, chosen) => set(chosen)} getOptionDisabled={(label) => label === "Plum"}
    renderInput={(input) => <TextField {...input} label={name} />} {...props} />
);
const slider = (props) => (value, set, name) => <Slider getAriaLabel={() => name} defaultValue={value} onChangeCommitted={(_, now) => set(now)} {...props} />;

mount(
  <>
    <Field name="One" first="Pear">{select()}</Field>
    <Field name="Several" first={["Pear"]}>{select({ multiple: true })}</Field>
    <Field name="Searched" first="Pear">{autocomplete()}</Field>
    <Field name="Tags" first={["Pear"]}>{autocomplete({ multiple: true })}</Field>
    <Field name="Level" first={10}>{slider()}</Field>
    <Field name="Wide" first={0}>{slider({ max: 100000 })}</Field>
    <Field name="Range" first={[20, 50]}>{slider({ getAriaLabel: (index) => ["From", "To"][index] })}</Field>
  </>,
);
