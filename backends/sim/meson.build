# SPDX-License-Identifier: Apache-2.0
sim_dep = declare_dependency(dependencies: base_dep)

# A built-in is loaded like anyone's model, and sees only the public header.
builtin_models = {}
foreach row : [
  ['lock-lease', 'lock_lease.c', []],
  ['pubsub-atomic', 'pubsub.c', ['-DATOMIC']],
  ['pubsub-buggy', 'pubsub.c', []],
]
  builtin_models += {row[0]: shared_module(row[0], 'demos' / row[1],
    c_args: row[2],
    include_directories: public_include,
    name_prefix: '',
    install: true,
    install_dir: pkglibexecdir / 'models',
  )}
endforeach
