import Choices from "choices.js";
import "choices.js/public/assets/styles/choices.css";
import { selects } from "./selects.js";

for (const select of selects()) new Choices(select);
