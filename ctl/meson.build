# SPDX-License-Identifier: Apache-2.0
# The page of `history --html` draws with the web UI's own code.
ui = meson.project_source_root() / 'daemon/gateway/ui'
history_page = custom_target('history-page',
  input: [
    ui / 'styles/base.css', ui / 'styles/history.css', 'report/page/page.css',
    ui / 'lib/dom.js', ui / 'pictures/canvas.js', ui / 'pictures/operations.js', ui / 'parts/history.js',
    'report/page/page.js',
  ],
  output: 'page.c',
  command: [find_program('report/embed_page.sh'), '@INPUT@'],
  capture: true,
)

ctl_report_dep = declare_dependency(
  link_with: static_library('ctl-report',
    'report/confirmation.c', 'report/failure.c', 'report/json.c', 'report/outcome.c', 'report/print.c', 'report/progress.c',
    'report/junit.c', 'report/properties.c', 'report/sarif.c', 'report/scenario.c', 'report/sources.c', 'report/sweep.c',
    'report/check.c', 'report/faults.c', 'report/words.c', 'report/history.c', 'report/history_page.c', history_page,
    dependencies: [base_dep, libxml2],
  ),
  dependencies: [base_dep, libxml2],
)

revision = vcs_tag(
  command: ['sh', '-c', 'git log -1 --format="%h %cs" 2>/dev/null'],
  fallback: 'unknown revision',
  input: 'revision.h.in',
  output: 'revision.h',
)

ctl_needs = [bundle_dep, config_dep, control_dep, ctl_report_dep, events_dep]
ctl_library = static_library('ctl',
  'completion/complete.c', 'completion/names.c', 'completion/offer.c',
  'cli/args.c', 'cli/help.c', 'cli/table.c',
  'commands/bundle.c', 'commands/cancel.c', 'commands/doctor.c', 'commands/exec.c', 'commands/failures.c',
  'commands/init.c', 'commands/replay.c', 'commands/results.c', 'commands/show.c', 'commands/shutdown.c',
  'commands/status.c', 'commands/targets.c', 'commands/test.c', 'commands/confirm.c', 'commands/report.c', 'commands/trials.c',
  'commands/copy_store.c',
  'commands/backup.c', 'commands/check.c', 'commands/gc.c', 'commands/history.c', 'commands/mcp.c',
  'commands/explore.c', 'commands/serve.c', 'commands/spawn.c', 'commands/token.c', 'commands/worker.c',
  'commands/table.c', 'commands/workers.c',
  'merge/fold.c', 'merge/outcome.c', 'merge/properties.c', 'merge/shards.c',
  'session/bundle_file.c', 'session/debugger.c', 'session/files.c', 'session/listing.c', 'session/reports.c',
  'session/further.c', 'session/remote.c', 'session/session.c', 'session/uploads.c',
  'target/adhoc.c', 'target/confirming.c', 'target/options.c', 'target/request.c', 'target/seeds.c', 'target/trust.c',
  dependencies: ctl_needs,
)
ctl_dep = declare_dependency(link_with: ctl_library, dependencies: ctl_needs)

executable('hairspringctl', 'main.c', revision, dependencies: ctl_dep, install: true)
install_symlink('hairspring', pointing_to: 'hairspringctl', install_dir: get_option('bindir'))
subdir('completion')

write_manual = executable('write-manual', 'write_manual.c', dependencies: ctl_dep, build_by_default: false)

# A program of its own, since loading libcurl would slow every command down.
executable('hairspring-remote',
  'remote/main.c',
  dependencies: [control_dep, dependency('libcurl', version: '>=7.66')],
  install: true,
  install_dir: pkglibexecdir,
)
