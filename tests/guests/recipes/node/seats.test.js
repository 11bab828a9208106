// SPDX-License-Identifier: Apache-2.0
// A sale is noted without waiting for the note to be written, so the next buyer may not see it.
const assert = require("node:assert");
const fs = require("node:fs/promises");
const os = require("node:os");
const test = require("node:test");

test("last seat", async () => {
  const seat = `${await fs.mkdtemp(`${os.tmpdir()}/flight`)}/seat`;
  let sold = 0;
  function sell() {
    sold++;
    fs.writeFile(seat, "taken");
  }
  await fs.access(seat).catch(sell);
  await fs.access(seat).catch(sell);
  assert.equal(sold, 1, "oversold");
});
