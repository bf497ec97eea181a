// Each export is a page: a list of demos.
import * as Icons from "@radix-ui/react-icons";
import * as T from "@radix-ui/themes";
import * as P from "radix-ui";

const page = (...demos) =>
  demos.map((demo) => () => (
    <T.Theme style={{ minHeight: 0 }}>
      <T.Flex gap="4" wrap="wrap" align="center">{demo}</T.Flex>
    </T.Theme>
  ));
const each = (words, render) => words.split(", ").map(render);
const Labelled = ({ text, children }) => <T.Text as="label"><T.Flex gap="2" align="center">{children}{text}</T.Flex></T.Text>;
const Choice = ({ items = "Apple, Orange, Grape", trigger, ...root }) => (
  <T.Select.Root {...root}>
    <T.Select.Trigger {...trigger} />
    <T.Select.Content>
      <T.Select.Group>
        <T.Select.Label>Choices</T.Select.Label>
        {each(items, (item, n) => <T.Select.Item value={item} disabled={n === 2}>{item}</T.Select.Item>)}
      </T.Select.Group>
    </T.Select.Content>
  </T.Select.Root>
);
const menuItems = (Menu) => (
  <>
    <Menu.Label>Document</Menu.Label>
    <Menu.Item>Rename</Menu.Item>
    <Menu.Item disabled>Move</Menu.Item>
    <Menu.Sub>
      <Menu.SubTrigger>Share</Menu.SubTrigger>
      <Menu.SubContent><Menu.Item>By email</Menu.Item></Menu.SubContent>
    </Menu.Sub>
    <Menu.Separator />
    <Menu.CheckboxItem checked>Show ruler</Menu.CheckboxItem>
    <Menu.CheckboxItem checked={false}>Show grid</Menu.CheckboxItem>
    <Menu.RadioGroup value="Portrait">{each("Portrait, Landscape", (way) => <Menu.RadioItem value={way}>{way}</Menu.RadioItem>)}</Menu.RadioGroup>
  </>
);

export const buttons = page(
  each("classic, solid, soft, surface, outline, ghost", (variant) => <T.Button variant={variant}>Save {variant}</T.Button>),
  [<T.Button disabled>Publish</T.Button>, <T.Button><Icons.BookmarkIcon /> Bookmark</T.Button>, <T.Button asChild><a href="#docs">Read more</a></T.Button>],
  [
    <T.IconButton aria-label="Search"><Icons.MagnifyingGlassIcon /></T.IconButton>,
    <T.IconButton><T.AccessibleIcon label="Settings"><Icons.GearIcon /></T.AccessibleIcon></T.IconButton>,
    <T.IconButton disabled><Icons.TrashIcon /><T.VisuallyHidden>Delete</T.VisuallyHidden></T.IconButton>,
    <T.Tooltip content="Add to library"><T.IconButton><Icons.PlusIcon /></T.IconButton></T.Tooltip>,
  ],
);

export const checkboxes = page(
  [
    <Labelled text="Agree to the terms"><T.Checkbox required /></Labelled>,
    <Labelled text="Remember me"><T.Checkbox defaultChecked /></Labelled>,
    <Labelled text="Select all"><T.Checkbox checked="indeterminate" /></Labelled>,
    <Labelled text="Managed by your team"><T.Checkbox defaultChecked disabled /></Labelled>,
  ],
  <form><T.CheckboxGroup.Root name="days" defaultValue={["Monday"]}>{each("Monday, Tuesday, Sunday", (day, n) => <T.CheckboxGroup.Item value={day} disabled={n === 2}>{day}</T.CheckboxGroup.Item>)}</T.CheckboxGroup.Root></form>,
  <T.CheckboxCards.Root defaultValue={["Mouse"]}>{each("Keyboard, Mouse, Monitor", (part) => <T.CheckboxCards.Item value={part}><T.Strong>{part}</T.Strong> In stock</T.CheckboxCards.Item>)}</T.CheckboxCards.Root>,
);

export const radios = page(
  <form><T.RadioGroup.Root name="density" defaultValue="Cosy" aria-label="Density">{each("Roomy, Cosy, Compact", (value, n) => <T.RadioGroup.Item value={value} disabled={n === 2}>{value}</T.RadioGroup.Item>)}</T.RadioGroup.Root></form>,
  <T.RadioCards.Root defaultValue="Team">{each("Solo, Team, Company", (plan) => <T.RadioCards.Item value={plan}><T.Strong>{plan}</T.Strong> Billed monthly</T.RadioCards.Item>)}</T.RadioCards.Root>,
  each("Post, Courier", (way, n) => <Labelled text={way}><T.Radio name="delivery" value={way} defaultChecked={!n} /></Labelled>),
  <T.SegmentedControl.Root defaultValue="Week">{each("Day, Week, Month", (span) => <T.SegmentedControl.Item value={span}>{span}</T.SegmentedControl.Item>)}</T.SegmentedControl.Root>,
);

export const switches = page(
  [<Labelled text="Sync"><T.Switch defaultChecked /></Labelled>, <Labelled text="Roaming"><T.Switch /></Labelled>, <Labelled text="Backups"><T.Switch disabled /></Labelled>],
  <form><P.Label.Root htmlFor="flight">Flight mode</P.Label.Root> <T.Switch id="flight" name="flight" required /> <T.Switch aria-label="Dark mode" defaultChecked disabled /></form>,
);

export const sliders = page(
  <T.Slider defaultValue={[40]} aria-label="Volume" />,
  <T.Slider defaultValue={[20, 70]} />,
  <T.Slider defaultValue={[10]} disabled />,
  <form style={{ width: 300 }}><T.Slider name="stars" defaultValue={[2.5]} max={5} step={0.5} /></form>,
  [<T.Progress value={35} aria-label="Upload" />, <T.Progress value={3} max={4} />],
);

export const fields = page(
  [<T.TextField.Root placeholder="Search the docs"><T.TextField.Slot><Icons.MagnifyingGlassIcon /></T.TextField.Slot><T.TextField.Slot><T.IconButton size="1" aria-label="Clear"><Icons.Cross1Icon /></T.IconButton></T.TextField.Slot></T.TextField.Root>],
  each("text, email, password, number, search, tel, url, date, time", (type) => <Labelled text={`Your ${type}`}><T.TextField.Root type={type} /></Labelled>),
  [<T.TextField.Root aria-label="Account" defaultValue="A-1042" readOnly />, <T.TextField.Root aria-label="Region" defaultValue="North" disabled />],
  [<T.TextArea placeholder="Reply" />, <Labelled text="Notes"><T.TextArea defaultValue={"One\nTwo"} required /></Labelled>],
);

export const selects = page(
  [<Choice defaultValue="Apple" />, <Choice trigger={{ placeholder: "Pick a fruit" }} />, <Choice defaultValue="Orange" disabled trigger={{ "aria-label": "Juice" }} />],
  <form><label htmlFor="size">Size</label> <Choice name="size" items="Small, Medium, Large" defaultValue="Medium" required trigger={{ id: "size" }} /></form>,
);

export const openSelect = page([<T.Button>Behind</T.Button>, <Choice defaultValue="Orange" defaultOpen trigger={{ "aria-label": "Fruit" }} />]);

export const tabs = page(
  <T.Tabs.Root defaultValue="Profile">
    <T.Tabs.List aria-label="Account">{each("Profile, Billing, Audit", (tab, n) => <T.Tabs.Trigger value={tab} disabled={n === 2}>{tab}</T.Tabs.Trigger>)}</T.Tabs.List>
    {each("Profile, Billing, Audit", (tab) => <T.Tabs.Content value={tab}><T.Button mt="3">Edit {tab}</T.Button></T.Tabs.Content>)}
  </T.Tabs.Root>,
  <T.TabNav.Root>{each("Code, Reviews, Releases", (tab, n) => <T.TabNav.Link href={`#${tab}`} active={!n}>{tab}</T.TabNav.Link>)}</T.TabNav.Root>,
);

export const disclosures = page(
  <P.Accordion.Root type="multiple" defaultValue={["Shipping"]}>
    {each("Shipping, Returns, Warranty", (topic, n) => (
      <P.Accordion.Item value={topic} disabled={n === 2}>
        <P.Accordion.Header><P.Accordion.Trigger>{topic} <Icons.ChevronDownIcon aria-hidden /></P.Accordion.Trigger></P.Accordion.Header>
        <P.Accordion.Content>See <T.Link href={`#${topic}`}>all about {topic}</T.Link>.</P.Accordion.Content>
      </P.Accordion.Item>
    ))}
  </P.Accordion.Root>,
  each("Filters, Advanced", (name, n) => <P.Collapsible.Root defaultOpen={!n}><P.Collapsible.Trigger>{name}</P.Collapsible.Trigger><P.Collapsible.Content><T.Button>Reset {name}</T.Button></P.Collapsible.Content></P.Collapsible.Root>),
);

export const toolbars = page(
  <P.Toolbar.Root aria-label="Formatting">
    <P.Toolbar.ToggleGroup type="multiple" defaultValue={["Bold"]} aria-label="Style">{each("Bold, Italic", (style) => <P.Toolbar.ToggleItem value={style}>{style}</P.Toolbar.ToggleItem>)}</P.Toolbar.ToggleGroup>
    <P.Toolbar.Separator />
    <P.Toolbar.Link href="#history">History</P.Toolbar.Link> <P.Toolbar.Button>Share</P.Toolbar.Button>
  </P.Toolbar.Root>,
  <P.ToggleGroup.Root type="single" defaultValue="Left" aria-label="Alignment">{each("Left, Centre, Right", (side) => <P.ToggleGroup.Item value={side}>{side}</P.ToggleGroup.Item>)}</P.ToggleGroup.Root>,
  [<P.Toggle.Root aria-label="Pin" defaultPressed><Icons.DrawingPinIcon /></P.Toggle.Root>, <P.Toggle.Root>Mute</P.Toggle.Root>, <P.Toggle.Root disabled>Loop</P.Toggle.Root>],
);

export const dropdownMenu = page(
  <T.DropdownMenu.Root defaultOpen>
    <T.DropdownMenu.Trigger><T.Button>Options <T.DropdownMenu.TriggerIcon /></T.Button></T.DropdownMenu.Trigger>
    <T.DropdownMenu.Content>{menuItems(T.DropdownMenu)}</T.DropdownMenu.Content>
  </T.DropdownMenu.Root>,
);

export const menubar = page(
  <P.Menubar.Root defaultValue="File">
    {each("File, Edit, View", (name) => <P.Menubar.Menu value={name}><P.Menubar.Trigger>{name}</P.Menubar.Trigger><P.Menubar.Portal><P.Menubar.Content>{menuItems(P.Menubar)}</P.Menubar.Content></P.Menubar.Portal></P.Menubar.Menu>)}
  </P.Menubar.Root>,
);

export const navigation = page(
  <P.NavigationMenu.Root defaultValue="Products">
    <P.NavigationMenu.List>
      {each("Products, Company", (name) => (
        <P.NavigationMenu.Item value={name}>
          <P.NavigationMenu.Trigger>{name}</P.NavigationMenu.Trigger>
          <P.NavigationMenu.Content>{each("Overview, News", (link) => <P.NavigationMenu.Link href={`#${link}`}>{name} {link} </P.NavigationMenu.Link>)}</P.NavigationMenu.Content>
        </P.NavigationMenu.Item>
      ))}
      <P.NavigationMenu.Item><P.NavigationMenu.Link href="#pricing" active>Pricing</P.NavigationMenu.Link></P.NavigationMenu.Item>
    </P.NavigationMenu.List>
    <P.NavigationMenu.Viewport />
  </P.NavigationMenu.Root>,
);

export const dialog = page(
  <T.Dialog.Root defaultOpen>
    <T.Dialog.Trigger><T.Button>Invite</T.Button></T.Dialog.Trigger>
    <T.Dialog.Content>
      <T.Dialog.Title>Invite a colleague</T.Dialog.Title>
      <T.Dialog.Description>They will get an email.</T.Dialog.Description>
      <Labelled text="Email"><T.TextField.Root defaultValue="ada@example.com" /></Labelled>
      <Choice items="Viewer, Editor, Owner" defaultValue="Viewer" trigger={{ "aria-label": "Role" }} />
      <Labelled text="Send me a copy"><T.Checkbox /></Labelled>
      {each("Cancel, Send", (action) => <T.Dialog.Close><T.Button mr="2">{action}</T.Button></T.Dialog.Close>)}
    </T.Dialog.Content>
  </T.Dialog.Root>,
);

export const alertDialog = page(
  <T.AlertDialog.Root defaultOpen>
    <T.AlertDialog.Trigger><T.Button>Delete project</T.Button></T.AlertDialog.Trigger>
    <T.AlertDialog.Content>
      <T.AlertDialog.Title>Delete this project?</T.AlertDialog.Title>
      <T.AlertDialog.Description>You can <T.Link href="#export">export it</T.Link> first.</T.AlertDialog.Description>
      <T.AlertDialog.Cancel><T.Button mr="2">Keep</T.Button></T.AlertDialog.Cancel>
      <T.AlertDialog.Action><T.Button color="red">Delete</T.Button></T.AlertDialog.Action>
    </T.AlertDialog.Content>
  </T.AlertDialog.Root>,
);

export const popups = page(
  [
    <T.Tooltip open content="Copies the address"><T.Button>Copy link</T.Button></T.Tooltip>,
    <T.HoverCard.Root><T.HoverCard.Trigger><T.Link href="#ada">@ada</T.Link></T.HoverCard.Trigger><T.HoverCard.Content>Ada Lovelace</T.HoverCard.Content></T.HoverCard.Root>,
    <T.DropdownMenu.Root><T.DropdownMenu.Trigger><T.Button>More</T.Button></T.DropdownMenu.Trigger></T.DropdownMenu.Root>,
    <T.Popover.Root defaultOpen>
      <T.Popover.Trigger><T.Button>Comment</T.Button></T.Popover.Trigger>
      <T.Popover.Content><T.TextArea placeholder="Write a comment" /><T.Popover.Close><T.Button mt="2">Post</T.Button></T.Popover.Close></T.Popover.Content>
    </T.Popover.Root>,
  ],
);

export const form = page(
  <P.Form.Root>
    <P.Form.Field name="email" serverInvalid><P.Form.Label>Email</P.Form.Label> <P.Form.Control type="email" defaultValue="ada@" required /> <P.Form.Message>That address is incomplete</P.Form.Message></P.Form.Field>
    <P.Form.Field name="question"><P.Form.Label>Question</P.Form.Label> <P.Form.Control asChild><textarea /></P.Form.Control></P.Form.Field>
    <P.Form.Submit>Ask</P.Form.Submit>
  </P.Form.Root>,
  <P.unstable_OneTimePasswordField.Root defaultValue="42">{each("1, 2, 3, 4", () => <P.unstable_OneTimePasswordField.Input style={{ width: 24 }} />)}<P.unstable_OneTimePasswordField.HiddenInput /></P.unstable_OneTimePasswordField.Root>,
  <P.unstable_PasswordToggleField.Root><P.unstable_PasswordToggleField.Input aria-label="Password" /><P.unstable_PasswordToggleField.Toggle><P.unstable_PasswordToggleField.Icon visible={<Icons.EyeOpenIcon />} hidden={<Icons.EyeClosedIcon />} /></P.unstable_PasswordToggleField.Toggle></P.unstable_PasswordToggleField.Root>,
);

export const content = page(
  <T.Table.Root>
    <T.Table.Header><T.Table.Row>{each("Chosen, Name, Role", (title) => <T.Table.ColumnHeaderCell>{title}</T.Table.ColumnHeaderCell>)}</T.Table.Row></T.Table.Header>
    <T.Table.Body>
      {each("Ada, Grace, Edsger", (name, n) => (
        <T.Table.Row>
          <T.Table.Cell><T.Checkbox aria-label={`Choose ${name}`} defaultChecked={!n} /></T.Table.Cell>
          <T.Table.RowHeaderCell><T.Link href={`#${name}`}>{name}</T.Link></T.Table.RowHeaderCell>
          <T.Table.Cell><Choice items="Viewer, Editor, Owner" defaultValue="Editor" /></T.Table.Cell>
        </T.Table.Row>
      ))}
    </T.Table.Body>
  </T.Table.Root>,
  <T.Callout.Root role="alert"><T.Callout.Icon><Icons.InfoCircledIcon /></T.Callout.Icon><T.Callout.Text>Your trial has ended. <T.Link href="#plans">See plans</T.Link></T.Callout.Text></T.Callout.Root>,
  <T.Card asChild><a href="#ada"><T.Avatar fallback="A" /><T.Heading size="3">Ada Lovelace</T.Heading><T.Badge>Owner</T.Badge></a></T.Card>,
  <T.ScrollArea type="always" style={{ height: 60 }}>{each("1.0, 1.1, 2.0, 2.1, 3.0", (version) => <p><T.Link href={`#${version}`}>Version {version}</T.Link></p>)}</T.ScrollArea>,
);

// The one composition here that is Radix's own.
export const themePanel = page(<T.ThemePanel />);
