# SPDX-License-Identifier: Apache-2.0
# Not where systemd.pc says, which may be outside the prefix. systemd reads these under /usr and /usr/local.
unit_folders = {'system': get_option('system_unit_dir'), 'user': 'lib/systemd/user'}
places = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'pkglibexecdir': get_option('prefix') / pkglibexecdir,
}
subdir('system')
subdir('user')

install_data('sysusers.conf', rename: 'hairspring.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'hairspring.conf', install_dir: 'lib/tmpfiles.d')

# The packages put these two in /etc.
pkgdatadir = get_option('datadir') / 'hairspring'
install_data('hairspringd.toml', install_dir: pkgdatadir)
configure_file(input: 'apparmor.in', output: 'hairspring.apparmor', configuration: places, install_dir: pkgdatadir)
