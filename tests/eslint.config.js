// SPDX-License-Identifier: Apache-2.0
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").node } },
];
