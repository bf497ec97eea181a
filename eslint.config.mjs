import js from "@eslint/js";
import globals from "globals";

const restrict = (message, ...selectors) => selectors.map((selector) => ({ selector, message }));
const PAGE_WORLD = ["worker/page/probe/*.js", "worker/page/channel.js", "shared/page_values.js"];
const CLOBBERABLE =
  "checkVisibility childNodes dispatchEvent firstChild firstElementChild getAttribute getAttributeNames " +
  "getBoundingClientRect getClientRects getRootNode nextElementSibling nextSibling nodeType parentNode " +
  "previousElementSibling scrollIntoView shadowRoot";

export default [
  { ignores: [".venv", ".cache", "build", "tests/apps", "benchmarks/libraries"] },
  js.configs.recommended,
  { files: ["supervisor/**/*.js"], languageOptions: { globals: { ...globals.browser, ...globals.webextensions } } },
  { files: ["worker/sessions/*.js", "worker/patches/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["tests/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["worker/page/**/*.js"], languageOptions: { globals: { SETTINGS: "readonly" } } },
  {
    files: ["worker/page/reader/*.js"],
    ignores: ["worker/page/reader/dom.js"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...CLOBBERABLE.split(" ").map((property) => ({ property, allowObjects: ["dom", "range"], message: "A form's field can hide this: use dom.js." })),
      ],
    },
  },
  { files: ["worker/page/reader/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: PAGE_WORLD,
    languageOptions: { globals: { window: "readonly" } },
    rules: {
      "no-restricted-globals": ["error", ...Object.keys(globals.builtin).filter((name) => name !== "undefined")],
      "no-restricted-syntax": [
        "error",
        ...restrict("This calls an iterator, which a page can replace.", "ForOfStatement", "ArrayPattern", ":not(ObjectExpression) > SpreadElement"),
        ...restrict("This calls a method that a page can replace.", "Literal[regex]", "BinaryExpression[operator='instanceof']"),
      ],
    },
  },
];
