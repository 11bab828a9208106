// SPDX-License-Identifier: Apache-2.0
module.exports = [
  require("@eslint/js").configs.recommended,
  { ignores: ["daemon/gateway/ui/**"], languageOptions: { globals: require("globals").node } },
  { files: ["daemon/gateway/ui/**/*.js"], languageOptions: { globals: require("globals").browser } },
];
