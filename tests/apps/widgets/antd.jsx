import { Select, Slider } from "antd";
import { useState } from "react";
import { FRUIT, Field, MANY, asOptions, mount, searchFruit } from "./common.jsx";

const plain = (labels) => asOptions(labels).map((option) => ({ ...option, value: option.label }));

function Remote(props) {
  const [found, setFound] = useState([]);
  return <Select {...props} options={plain(found)} showSearch={{ filterOption: false, onSearch: (text) => searchFruit(text).then(setFound) }} />;
}

const select = (Kind, props) => (value, set, name) => <Kind aria-label={name} value={value} onChange={set} style={{ width: 300 }} {...props} />;
const slider = (props) => (value, set, name) => <Slider ariaLabelForHandle={name} defaultValue={value} onChangeComplete={set} {...props} />;

mount(
  <>
    <Field name="One" first="Pear">{select(Select, { options: plain(FRUIT) })}</Field>
    <Field name="Searched" first="v2" as={(value) => FRUIT[value[1]]}>{select(Select, { options: asOptions(FRUIT), showSearch: true })}</Field>
    <Field name="Remote" first="Pear">{select(Remote)}</Field>
    <Field name="Several" first={["Pear"]}>{select(Select, { options: plain(FRUIT), mode: "multiple" })}</Field>
    <Field name="Long" first="Item 5">{select(Select, { options: plain(MANY) })}</Field>
    <Field name="Level" first={10}>{slider()}</Field>
    <Field name="Wide" first={0}>{slider({ max: 100000 })}</Field>
    <Field name="Reversed" first={10}>{slider({ reverse: true })}</Field>
    <Field name="Upright" first={10}>{slider({ vertical: true, style: { height: 100 } })}</Field>
    <Field name="Range" first={[20, 50]}>{slider({ range: true, ariaLabelForHandle: ["From", "To"] })}</Field>
  </>,
);
