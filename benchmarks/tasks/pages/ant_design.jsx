import { App, Button, Checkbox, DatePicker, Form, Input, InputNumber, Modal, Popconfirm, Radio, Select, Slider, Switch, Table, Tabs, Upload } from "antd";
import dayjs from "dayjs";
import { COUNTRIES, mount, post, useStore } from "./store.jsx";

const options = (names) => names.map((name) => ({ value: name, label: name }));
const ORDERS = Array.from({ length: 45 }, (_, n) => ({ key: 1001 + n, customer: `${["Ito", "Okafor", "Silva", "Novak", "Haddad"][n % 5]} ${n + 1}`, total: 100 + ((n * 37) % 89) }));

function Shop() {
  const { message } = App.useApp();
  const [state, set] = useStore({
    name: "", seats: 1, plan: "Free", country: null, topics: [], discount: 0, start: null, billing: "Monthly", newsletter: false, terms: false,
    files: [], confirming: false, saved: false, tab: "customer", page: 1, order: null, search: "", refunded: [],
  });
  const bind = (key) => ({ id: key, value: state[key], onChange: (value) => set({ [key]: value?.target ? value.target.value : value }) });
  const field = (label, key, control) => <Form.Item label={label} htmlFor={key} style={{ marginBottom: 12 }}>{control}</Form.Item>;
  async function save() {
    await post(state, 400);
    set({ saved: true, confirming: false });
    message.success("Customer saved");
  }
  const customer = (
    <Form labelCol={{ span: 4 }} wrapperCol={{ span: 10 }}>
      {field("Name", "name", <Input {...bind("name")} />)}
      {field("Seats", "seats", <InputNumber {...bind("seats")} />)}
      {field("Plan", "plan", <Select {...bind("plan")} options={options(["Free", "Team", "Business", "Enterprise"])} />)}
      {field("Country", "country", <Select {...bind("country")} showSearch options={options(COUNTRIES)} />)}
      {field("Topics", "topics", <Select {...bind("topics")} mode="multiple" options={options(["Billing", "Security", "Releases", "Events"])} />)}
      {field("Discount", "discount", <Slider {...bind("discount")} max={50} step={5} ariaLabelForHandle="Discount" />)}
      {field("Start", "start", <DatePicker id="start" value={state.start && dayjs(state.start)} onChange={(_, start) => set({ start })} />)}
      {field("Billing", "billing", <Radio.Group {...bind("billing")} optionType="button" options={["Monthly", "Yearly"]} />)}
      {field("Newsletter", "newsletter", <Switch {...bind("newsletter")} />)}
      <Checkbox checked={state.terms} onChange={(event) => set({ terms: event.target.checked })}>Accept the terms</Checkbox>
      <Upload action="/echo/300" onChange={({ file }) => file.status === "done" && set({ files: [file.name] })}><Button>Attach contract</Button></Upload>
      <p>{state.files.length} attached</p>
      <Button type="primary" onClick={() => set({ confirming: true })}>Save</Button>
      <Modal open={state.confirming} title="Save this customer?" onOk={save} onCancel={() => set({ confirming: false })}>An invoice will be sent.</Modal>
    </Form>
  );
  const refund = (order) => state.refunded.includes(order.key) ? `Refunded ${order.key}` : (
    <Popconfirm title={`Refund order ${order.key}?`} okText="Yes" onConfirm={async () => set({ refunded: await post([...state.refunded, order.key], 200) })}><Button size="small">Refund</Button></Popconfirm>
  );
  const columns = [
    { title: "Order", dataIndex: "key" },
    { title: "Customer", dataIndex: "customer" },
    { title: "Total", dataIndex: "total", sorter: (one, other) => one.total - other.total, sortOrder: state.order },
    { title: "Action", render: refund },
  ];
  const orders = (
    <>
      <Input.Search placeholder="Search customers" onSearch={async (search) => set({ search: await post(search, 250), page: 1 })} />
      <Table size="small" columns={columns} dataSource={ORDERS.filter((order) => order.customer.includes(state.search))} pagination={{ current: state.page }}
        onChange={(pages, _, sorter) => set({ page: pages.current, order: sorter.order ?? null })} />
    </>
  );
  const tabs = [{ key: "customer", label: "New customer", children: customer }, { key: "orders", label: "Orders", children: orders }];
  return <Tabs activeKey={state.tab} onChange={(tab) => set({ tab })} items={tabs} />;
}

mount(() => <App><Shop /></App>);
