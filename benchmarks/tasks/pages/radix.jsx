import "@radix-ui/themes/styles.css";
import { AlertDialog, Button, Callout, Checkbox, ContextMenu, Dialog, DropdownMenu, Flex, RadioGroup, Select, Slider, Switch, Tabs, Text, TextField, Theme } from "@radix-ui/themes";
import { unstable_OneTimePasswordField as Code } from "radix-ui";
import { COUNTRIES, mount, post, useStore } from "./store.jsx";

function Settings() {
  const [state, set] = useStore({
    name: "", role: "Viewer", country: "Canada", volume: 20, digest: "Daily", alerts: false, beta: false, tab: "profile",
    verifying: false, code: "", verified: false, files: ["notes.txt", "plan.pdf", "photo.png"], pinned: null, exported: null, deleting: false,
  });
  const value = (key) => ({ value: state[key], onValueChange: (chosen) => set({ [key]: chosen }) });
  const checked = (key) => ({ checked: state[key], onCheckedChange: (on) => set({ [key]: on }) });
  const select = (label, key, names) => (
    <Select.Root {...value(key)}>
      <Select.Trigger aria-label={label} />
      <Select.Content>{names.map((name) => <Select.Item key={name} value={name}>{name}</Select.Item>)}</Select.Content>
    </Select.Root>
  );
  const profile = (
    <Flex direction="column" gap="3" width="400px" p="3">
      <TextField.Root aria-label="Name" value={state.name} onChange={(event) => set({ name: event.target.value })} />
      {select("Role", "role", ["Viewer", "Editor", "Owner"])}
      {select("Country", "country", COUNTRIES)}
      <Text>Volume</Text>
      <Slider step={5} value={[state.volume]} onValueChange={([volume]) => set({ volume })} />
      <RadioGroup.Root {...value("digest")}>{["Daily", "Weekly"].map((name) => <RadioGroup.Item key={name} value={name}>{name}</RadioGroup.Item>)}</RadioGroup.Root>
      <Text as="label"><Switch {...checked("alerts")} /> Alerts</Text>
      <Text as="label"><Checkbox {...checked("beta")} /> Join the beta</Text>
      <Dialog.Root open={state.verifying} onOpenChange={(verifying) => set({ verifying })}>
        <Dialog.Trigger><Button>Verify phone</Button></Dialog.Trigger>
        <Dialog.Content>
          <Dialog.Title>Enter the code</Dialog.Title>
          <Dialog.Description>It has six digits.</Dialog.Description>
          <Code.Root {...value("code")}>{[0, 1, 2, 3, 4, 5].map((n) => <Code.Input key={n} style={{ width: 32 }} />)}</Code.Root>
          <Button onClick={async () => set({ verified: await post(state.code === "481516", 300), verifying: false })}>Check</Button>
        </Dialog.Content>
      </Dialog.Root>
      {state.verified && <Callout.Root><Callout.Text>Phone verified</Callout.Text></Callout.Root>}
    </Flex>
  );
  const files = (
    <Flex direction="column" gap="3" width="400px" p="3">
      {state.files.map((file) => (
        <ContextMenu.Root key={file}>
          <ContextMenu.Trigger><Text as="p">{file}</Text></ContextMenu.Trigger>
          <ContextMenu.Content><ContextMenu.Item onSelect={() => set({ pinned: file })}>Pin to top</ContextMenu.Item></ContextMenu.Content>
        </ContextMenu.Root>
      ))}
      <DropdownMenu.Root>
        <DropdownMenu.Trigger><Button>More</Button></DropdownMenu.Trigger>
        <DropdownMenu.Content>
          <DropdownMenu.Sub>
            <DropdownMenu.SubTrigger>Export</DropdownMenu.SubTrigger>
            <DropdownMenu.SubContent>{["As ZIP", "As TAR"].map((kind) => <DropdownMenu.Item key={kind} onSelect={async () => set({ exported: await post(kind, 300) })}>{kind}</DropdownMenu.Item>)}</DropdownMenu.SubContent>
          </DropdownMenu.Sub>
        </DropdownMenu.Content>
      </DropdownMenu.Root>
      <AlertDialog.Root open={state.deleting} onOpenChange={(deleting) => set({ deleting })}>
        <AlertDialog.Trigger><Button color="red">Delete all</Button></AlertDialog.Trigger>
        <AlertDialog.Content>
          <AlertDialog.Title>Delete every file?</AlertDialog.Title>
          <AlertDialog.Description>This cannot be undone.</AlertDialog.Description>
          <AlertDialog.Cancel><Button>Keep</Button></AlertDialog.Cancel>
          <AlertDialog.Action><Button onClick={() => set({ files: [] })}>Delete</Button></AlertDialog.Action>
        </AlertDialog.Content>
      </AlertDialog.Root>
      <Text role="status">{state.files.length} files{state.pinned && `, pinned ${state.pinned}`}{state.exported && ", export ready"}</Text>
    </Flex>
  );
  return (
    <Theme>
      <Tabs.Root {...value("tab")}>
        <Tabs.List><Tabs.Trigger value="profile">Profile</Tabs.Trigger><Tabs.Trigger value="files">Files</Tabs.Trigger></Tabs.List>
        <Tabs.Content value="profile">{profile}</Tabs.Content>
        <Tabs.Content value="files">{files}</Tabs.Content>
      </Tabs.Root>
    </Theme>
  );
}

mount(Settings);
