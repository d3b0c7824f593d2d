const { browser, node } = require("globals");

module.exports = [
  require("@eslint/js").configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: browser } },
  { files: ["**/*.cjs"], languageOptions: { globals: node } },
];
