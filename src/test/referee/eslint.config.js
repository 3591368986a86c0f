import js from "@eslint/js";
import globals from "globals";

// Run ESLint from src, so that this configuration covers Data Explore's page too.
export default [
  js.configs.recommended,
  { files: ["test/**"], languageOptions: { globals: globals.node } },
  { files: ["main/**"], languageOptions: { globals: { ...globals.browser, ace: "readonly" } } },
];
