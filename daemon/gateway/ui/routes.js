// SPDX-License-Identifier: Apache-2.0
// Every page, and the sections of the navigation. A new view needs a row here and one in meson.build.
import { exploreView } from "./views/explore.js";
import { failureView } from "./views/failure.js";
import { failuresView } from "./views/failures.js";
import { glossaryView } from "./views/glossary.js";
import { historiesView } from "./views/histories.js";
import { overviewView } from "./views/overview.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { searchView } from "./views/search.js";
import { startView } from "./views/start.js";
import { targetsView } from "./views/targets.js";
import { workersView } from "./views/workers.js";

/** @type {import("./lib/router.js").Route[]} */
export const routes = [
  { pattern: /^\/$/, view: overviewView, section: "overview" },
  { pattern: /^\/runs$/, view: runsView, section: "runs" },
  { pattern: /^\/runs\/new$/, view: startView, section: "runs" },
  { pattern: /^\/runs\/(?<id>\w+)(\/(?<tab>\w+))?$/, view: runView, section: "runs" },
  { pattern: /^\/failures$/, view: failuresView, section: "failures" },
  { pattern: /^\/failures\/(?<id>\w+)$/, view: failureView, section: "failures" },
  { pattern: /^\/histories$/, view: historiesView, section: "histories" },
  { pattern: /^\/targets$/, view: targetsView, section: "targets" },
  { pattern: /^\/explore\/(?<target>[^/]+)$/, view: exploreView, section: "targets" },
  { pattern: /^\/workers$/, view: workersView, section: "workers" },
  { pattern: /^\/glossary(\/(?<term>[^/]+))?$/, view: glossaryView, section: "glossary" },
  { pattern: /^\/search$/, view: searchView },
];

/** @type {{name: import("./parts/icons.js").IconName, href: string}[]} */
export const sections = [
  { name: "overview", href: "#/" },
  { name: "runs", href: "#/runs" },
  { name: "failures", href: "#/failures" },
  { name: "histories", href: "#/histories" },
  { name: "targets", href: "#/targets" },
  { name: "workers", href: "#/workers" },
  { name: "glossary", href: "#/glossary" },
];
