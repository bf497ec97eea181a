import $ from "jquery";
import select2 from "select2";
import "select2/dist/css/select2.css";
import { selects } from "./selects.js";

select2(window, $);
$(selects()).select2();
