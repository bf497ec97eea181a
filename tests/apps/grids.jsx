// Real virtual grids and lists, all with the same parts. The query names the one to show.
import { DataGrid } from "@mui/x-data-grid";
import { useVirtualizer, useWindowVirtualizer } from "@tanstack/react-virtual";
import { AllCommunityModule, ModuleRegistry, createGrid } from "ag-grid-community";
import { Table } from "antd";
import { useRef } from "react";
import { createRoot } from "react-dom/client";
import { Grid, List } from "react-window";

const [name, rowCount, columnCount] = location.search.slice(1).split(",");
const fields = Array.from({ length: Number(columnCount) }, (_, column) => `c${column}`);
const parts = Array.from({ length: Number(rowCount) }, (_, id) => ({
  id,
  ...Object.fromEntries(fields.map((field) => [field, `r${id}${field}`])),
}));
const app = document.getElementById("app");

function agGrid(options) {
  ModuleRegistry.registerModules([AllCommunityModule]);
  app.style.height = "500px";
  const pinned = (index) => (index === 0 ? "left" : index === fields.length - 1 ? "right" : null);
  createGrid(app, { columnDefs: fields.map((field, index) => ({ field, headerName: field, pinned: pinned(index) })), ...options });
}

const Cells = ({ index }) => fields.map((field) => <div key={field} style={{ flex: 1 }}>{parts[index][field]}</div>);

function Measured({ virtualizer }) {
  return (
    <div style={{ height: virtualizer.getTotalSize(), position: "relative" }}>
      {virtualizer.getVirtualItems().map(({ key, index, start }) => (
        <div key={key} data-index={index} ref={virtualizer.measureElement}
          style={{ position: "absolute", display: "flex", width: "100%", height: 25 + ((index * 37) % 50), transform: `translateY(${start}px)` }}>
          <Cells index={index} />
        </div>
      ))}
    </div>
  );
}

function TanStack() {
  const scroller = useRef(null);
  const virtualizer = useVirtualizer({ count: parts.length, estimateSize: () => 35, getScrollElement: () => scroller.current });
  return <div ref={scroller} style={{ height: 500, overflow: "auto" }}><Measured virtualizer={virtualizer} /></div>;
}

const TanStackWindow = () => <Measured virtualizer={useWindowVirtualizer({ count: parts.length, estimateSize: () => 35 })} />;
const WindowRow = ({ index, style, ariaAttributes }) => <div style={{ ...style, display: "flex" }} {...ariaAttributes}><Cells index={index} /></div>;
const WindowCell = ({ rowIndex, columnIndex, style, ariaAttributes }) => <div style={style} {...ariaAttributes}>{parts[rowIndex][fields[columnIndex]]}</div>;
const antColumns = fields.map((field, index) => ({ title: field, dataIndex: field, width: 200, fixed: index ? false : "left" }));
const ant = (virtual) => <Table virtual={virtual} rowKey="id" pagination={false} scroll={{ x: 200 * fields.length, y: 500 }} dataSource={parts} columns={antColumns} />;
const render = (element) => createRoot(app).render(element);

({
  ag: () => agGrid({ rowData: parts }),
  "ag-infinite": () =>
    agGrid({
      rowModelType: "infinite",
      datasource: {
        getRows: ({ startRow, endRow, successCallback }) =>
          fetch(`/slow?ms=150&from=${startRow}`).then(() => successCallback(parts.slice(startRow, endRow), endRow >= parts.length ? parts.length : -1)),
      },
    }),
  mui: () => render(<div style={{ height: 500 }}><DataGrid rows={parts} columns={fields.map((field) => ({ field, width: 200 }))} /></div>),
  ant: () => render(ant(true)),
  "ant-plain": () => render(ant(false)),
  tanstack: () => render(<TanStack />),
  "tanstack-window": () => render(<TanStackWindow />),
  "window-list": () => render(<List style={{ height: 500 }} rowComponent={WindowRow} rowCount={parts.length} rowHeight={30} rowProps={{}} />),
  "window-grid": () =>
    render(<Grid style={{ height: 500 }} cellComponent={WindowCell} cellProps={{}} columnCount={fields.length} columnWidth={200} rowCount={parts.length} rowHeight={30} />),
})[name]();
