# The package owns no path that Salt's do. Salt's command names are in a folder of their own, for the PATH.
name: brine
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: admin
maintainer: The brine maintainers
description: Event-driven infrastructure automation that runs Salt's trees
suggests: [python3]
contents:
  - {src: 'dist/brine-linux-${ARCH}', dst: /usr/bin/brine, expand: true, file_info: {mode: 0755}}
  - {src: packaging/brine-server.service, dst: /usr/lib/systemd/system/brine-server.service}
  - {src: packaging/brine-agent.service, dst: /usr/lib/systemd/system/brine-agent.service}
  - {src: internal/agent/enrol/needrestart.conf, dst: /etc/needrestart/conf.d/brine-agent.conf}
  - {src: dist/completions/bash, dst: /usr/share/bash-completion/completions/brine}
  - {src: dist/completions/fish, dst: /usr/share/fish/vendor_completions.d/brine.fish}
  - {src: dist/completions/zsh, dst: /usr/share/zsh/vendor-completions/_brine, packager: deb}
  - {src: dist/completions/zsh, dst: /usr/share/zsh/site-functions/_brine, packager: rpm}
  - {src: /usr/bin/brine, dst: /usr/lib/brine/bin/salt, type: symlink}
  - {src: /usr/bin/brine, dst: /usr/lib/brine/bin/salt-call, type: symlink}
  - {src: /usr/bin/brine, dst: /usr/lib/brine/bin/salt-cp, type: symlink}
  - {src: /usr/bin/brine, dst: /usr/lib/brine/bin/salt-key, type: symlink}
  - {src: /usr/bin/brine, dst: /usr/lib/brine/bin/salt-run, type: symlink}
  - {dst: /etc/brine, type: dir}
scripts:
  postinstall: packaging/postinstall
  preremove: packaging/preremove
