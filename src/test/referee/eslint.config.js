import js from "@eslint/js";
import globals from "globals";

// Run from src, so that it reaches Data Explore's page too.
export default [
  js.configs.recommended,
  { files: ["test/**"], languageOptions: { globals: globals.node } },
  { files: ["main/**"], languageOptions: { globals: { ...globals.browser, ace: "readonly" } } },
];
