# SPDX-License-Identifier: Apache-2.0
scenario_sources = files(
  'acts.c', 'backend.c', 'counts.c', 'coverage.c', 'decider.c', 'exhaust.c', 'flow.c', 'graph.c', 'guide.c',
  'items.c', 'log.c', 'play.c', 'ports.c', 'release.c', 'serve.c', 'stage.c', 'story.c',
)
scenario_exports = '-Wl,--dynamic-list=' + meson.current_source_dir() / 'exports.list'
