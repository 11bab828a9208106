// SPDX-License-Identifier: Apache-2.0
// The targets that this server can run, and how to add one.
import { get } from "../lib/api.js";
import { budgetOf, budgetText } from "../lib/budget.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { to } from "../lib/links.js";
import { card, code, heading, listing, notice, padded } from "../parts/layout.js";
import { titled } from "../parts/records.js";
import { table } from "../parts/table.js";

/** @import { Target } from "../lib/types.js" */

const EXAMPLE = `[target.bank]
kind = "process"
command = ["./bank"]
budget = { max_trials = 5000, wall_secs = 30 }`;

/** @type {import("../parts/table.js").Column<Target>[]} */
const COLUMNS = [
  {
    name: "Target",
    kind: "main",
    cell: ({ name, description }) => titled(to.runs({ target: name }), name, description),
  },
  { name: "Kind", cell: ({ kind }) => ({ sim: "Model", process: "Program" })[kind] ?? kind },
  { name: "Backend", kind: "minor", cell: ({ backend }) => backend },
  { name: "Budget", cell: (target) => budgetText(budgetOf(target)) },
  {
    name: "Action",
    kind: "number",
    cell: ({ name, kind }) => [
      kind === "sim" &&
        h("a", { class: "button", href: to.explore(name), "aria-label": `Explore ${name}` }, "Explore"),
      " ",
      h("a", { class: "button", href: to.start({ target: name }), "aria-label": `Run ${name}` }, "Run"),
    ],
  },
];

/** @type {import("../lib/types.js").View} */
export async function targetsView({ signal }) {
  /** @type {{targets: Target[], warning?: string}} */
  const { targets, warning } = await get("/targets", signal);
  const own = targets.filter((target) => !target.demo);
  const demos = targets.filter((target) => target.demo);
  const advice = h(
    "p",
    {},
    "A browser cannot supply a command. Add a table like this one to the server's ",
    code("hairspring.toml"),
    ", and load this page again. A service has its targets in its own configuration, and needs a reload.",
  );
  return {
    title: "Targets",
    content: [
      heading("Targets", { below: "The programs and models that this server can test." }),
      warning && notice("warn", "The configuration has a fault", sentence(warning)),
      own.length > 0 && card("Configured", table("Configured targets", COLUMNS, own)),
      demos.length > 0 && card("Demos", table("Demos", COLUMNS, demos)),
      card(
        own.length ? "Add a target" : "Add your first target",
        padded(advice, listing(EXAMPLE, "An example")),
      ),
    ],
  };
}
