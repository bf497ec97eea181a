import TomSelect from "tom-select";
import "tom-select/dist/css/tom-select.css";
import { selects } from "./selects.js";

for (const select of selects()) new TomSelect(select);
