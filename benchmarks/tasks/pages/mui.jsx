import { Accordion, AccordionDetails, AccordionSummary, Alert, Autocomplete, Button, Checkbox, Dialog, DialogActions, DialogTitle, FormControlLabel, Menu, MenuItem, Radio, RadioGroup, Slider, Stack, Switch, Tab, Table, TableBody, TableCell, TableHead, TablePagination, TableRow, Tabs, TextField } from "@mui/material";
import { useState } from "react";
import { COUNTRIES, mount, post, useStore } from "./store.jsx";

const items = (names) => names.map((name) => <MenuItem key={name} value={name}>{name}</MenuItem>);
const TRIPS = COUNTRIES.slice(20, 50).map((country, n) => ({ id: `T-${101 + n}`, country, price: 300 + n * 17 }));

function Travel() {
  const [state, set] = useStore({
    traveller: "", email: "", cabin: "Economy", meals: [], country: null, agent: null, budget: 500, seat: "Aisle", insurance: false,
    expanded: false, bags: false, booked: false, tab: 0, page: 0, cancelling: null, cancelled: [],
  });
  const [agents, setAgents] = useState([]);
  const [menu, setMenu] = useState(null);
  const text = (key) => ({ size: "small", value: state[key], onChange: (event) => set({ [key]: event.target.value }) });
  const value = (key) => ({ value: state[key], onChange: (_, chosen) => set({ [key]: chosen }) });
  const checked = (key) => ({ checked: state[key], onChange: (_, on) => set({ [key]: on }) });
  async function searchAgents(_, typed) {
    const names = ["Maria Rossi", "Mario Costa", "Marta Nowak", "Kenji Sato"];
    setAgents(await post(names.filter((name) => typed && name.includes(typed)), 300));
  }
  async function cancel() {
    set({ cancelled: await post([...state.cancelled, state.cancelling], 300), cancelling: null });
  }
  const booking = (
    <Stack spacing={1.5} sx={{ width: 480, mt: 2 }}>
      <TextField label="Traveller" {...text("traveller")} />
      <TextField label="Email" {...text("email")} helperText={state.email && !state.email.includes("@") ? "That is no address" : ""} />
      <TextField select label="Cabin" {...text("cabin")}>{items(["Economy", "Premium", "Business"])}</TextField>
      <TextField select label="Meals" {...text("meals")} slotProps={{ select: { multiple: true } }}>{items(["Breakfast", "Lunch", "Dinner"])}</TextField>
      <Autocomplete size="small" options={COUNTRIES} {...value("country")} renderInput={(input) => <TextField {...input} label="Country" />} />
      <Autocomplete size="small" options={agents} {...value("agent")} onInputChange={searchAgents} renderInput={(input) => <TextField {...input} label="Agent" />} />
      <Slider aria-label="Budget" max={2000} step={100} {...value("budget")} />
      <RadioGroup row {...value("seat")}>{["Aisle", "Window"].map((seat) => <FormControlLabel key={seat} value={seat} label={seat} control={<Radio />} />)}</RadioGroup>
      <FormControlLabel label="Insurance" control={<Switch {...checked("insurance")} />} />
      <Accordion expanded={state.expanded} onChange={(_, expanded) => set({ expanded })}>
        <AccordionSummary>Extras</AccordionSummary>
        <AccordionDetails><FormControlLabel label="Second bag" control={<Checkbox {...checked("bags")} />} /></AccordionDetails>
      </Accordion>
      <Button variant="contained" onClick={async () => set({ booked: await post(true, 600) })}>Book</Button>
      {state.booked && <Alert>Booked for {state.traveller}</Alert>}
    </Stack>
  );
  const trips = (
    <>
      <Table size="small" aria-label="Trips">
        <TableHead><TableRow>{["Trip", "Country", "Price", "Status"].map((name) => <TableCell key={name}>{name}</TableCell>)}</TableRow></TableHead>
        <TableBody>
          {TRIPS.slice(state.page * 10, state.page * 10 + 10).map((trip, n) => (
            // Keyed by place, as many apps do, so that a row's nodes go to another trip on the next page.
            <TableRow key={n}>
              <TableCell>{trip.id}</TableCell><TableCell>{trip.country}</TableCell><TableCell>{trip.price}</TableCell>
              <TableCell>{state.cancelled.includes(trip.id) ? "Called off" : <Button onClick={(event) => setMenu({ anchor: event.currentTarget, trip })}>Actions</Button>}</TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      <TablePagination component="div" count={TRIPS.length} rowsPerPage={10} rowsPerPageOptions={[]} page={state.page} onPageChange={(_, page) => set({ page })} />
      <Menu open={Boolean(menu)} anchorEl={menu?.anchor} onClose={() => setMenu(null)}>
        <MenuItem>Print</MenuItem>
        <MenuItem onClick={() => { set({ cancelling: menu.trip.id }); setMenu(null); }}>Cancel trip</MenuItem>
      </Menu>
      <Dialog open={Boolean(state.cancelling)}>
        <DialogTitle>Cancel {state.cancelling}?</DialogTitle>
        <DialogActions><Button onClick={() => set({ cancelling: null })}>Keep</Button><Button onClick={cancel}>Confirm</Button></DialogActions>
      </Dialog>
    </>
  );
  return <><Tabs {...value("tab")}><Tab label="Booking" /><Tab label="Trips" /></Tabs>{state.tab ? trips : booking}</>;
}

mount(Travel);
