# SPDX-License-Identifier: Apache-2.0
gateway_options_dep = declare_dependency(
  link_with: static_library('gateway-options', 'gateway_options.c', dependencies: job_dep),
  dependencies: job_dep,
)

service_needs = [bundle_dep, config_dep, control_dep, gateway_options_dep, log_dep, store_dep, supervisor_dep]
service_dep = declare_dependency(
  link_with: static_library('service',
    'activity.c', 'backup.c', 'bequest.c', 'confirmation.c', 'execution.c', 'followers.c', 'gc.c',
    'handover.c', 'histories.c', 'life.c', 'methods.c', 'peers.c', 'plan.c', 'posting.c', 'project.c',
    'project_file.c', 'queue.c', 'reads.c', 'record.c', 'request.c', 'retention.c', 'roster.c', 'seekers.c',
    'session.c', 'settings.c', 'stop.c', 'task.c', 'unsaved.c', 'upgrade.c', 'watch.c', 'workers.c',
    dependencies: service_needs,
  ),
  dependencies: service_needs,
)
