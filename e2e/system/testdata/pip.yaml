# Debian's pip and virtualenv, on packages that are made here.
setup: |
  mkdir -p /srv/wheels /srv/seeds; cd /tmp
  for wheel in one-1.0 one-2.0 one-3.0rc1 one-3.0b1 two-1.0; do
    mkdir $wheel.dist-info; touch $wheel.dist-info/RECORD
    printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' ${wheel/-/ } >$wheel.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$wheel.dist-info/WHEEL
    mkdir -p ${wheel%-*}/data; touch ${wheel%-*}/__init__.py; echo $wheel >${wheel%-*}/data/name
    python3 -m zipfile -c /srv/wheels/$wheel-py3-none-any.whl $wheel.dist-info ${wheel%-*}
  done
  echo 'one==1.0' >/srv/salt/one.txt; echo two >/srv/salt/two.txt
  printf '#!/bin/sh\necho "$PIP_PROXY $*" >>/tmp/asked; exec /srv/env/bin/pip "$@"\n' >/srv/spy; chmod +x /srv/spy
  printf '#!/bin/sh\necho "$*" >>/tmp/asked; exec virtualenv "$@"\n' >/srv/spy-env; chmod +x /srv/spy-env
  printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' >/etc/pip.conf
  printf 'venv_bin: /srv/spy-env\nproxy_host: localhost\nproxy_port: 9\nproxy_username: me\nproxy_password: hunter2\n' >>/etc/salt/minion
observe: ls -d /srv/env/lib/*/site-packages/*-info 2>/dev/null || true
cases:
  - name: an environment with two requirements files
    state: {virtualenv.managed: {name: /srv/env, extra_search_dir: /srv/seeds, never_download: true, requirements: 'salt://one.txt, salt://two.txt'}}
    check: grep -e '--extra-search-dir=/srv/seeds --never-download' /tmp/asked; ls -d /srv/env/lib/*/site-packages/{one-1.0,two-1.0}.dist-info
  - {name: venv has no extra_search_dir, state: {virtualenv.managed: {name: /srv/other, venv_bin: venv, extra_search_dir: /srv/seeds}}, fails: needs the virtualenv program}
  - {name: upgrades, call: [pip.list_upgrades, /srv/env], returns: {one: '2.0 [wheel]'}}
  - name: a flag that pip has dropped
    state: {virtualenv.managed: {name: /srv/env, pip_pkgs: [one==2.0], pip_download: /tmp/saved}}
    fails: 'no such option: --download'
  - name: the agent's proxy, and an older name
    state: {pip.installed: {name: 'one>1;<3', bin_env: /srv/spy, download_cache: /tmp/cache}}
    changes: {one==2.0: Installed}
    secret: hunter2
    check: grep -x 'http://me:hunter2@localhost:9 install --cache-dir=/tmp/cache one>1,<3' /tmp/asked
  - name: options for setup.py, and no proxy
    call: [pip.install, one, bin_env=/srv/spy, proxy=False, 'global_options=-q,-n', 'install_options=[--no-compile]']
    check: grep -x ' install --install-option=--no-compile --global-option=-q --global-option=-n one' /tmp/asked
  - name: removed with its requirements
    state: {pip.removed: {name: one, bin_env: /srv/env, requirements: 'salt://two.txt'}}
    changes: {one: Removed, two: Removed}
  - {name: versions, call: [pip.list_all_versions, one, /srv/env, include_rc=True], returns: ['1.0', '2.0', 3.0rc1]}
  - {name: no versions, call: [pip.list_all_versions, three], returns: null}
  - name: an index that does not answer is not an empty one
    call: [pip.list_all_versions, one, 'index_url=http://me:hunter2@localhost:9/', 'env_vars={PIP_CONFIG_FILE: /dev/null, PIP_RETRIES: "0"}']
    fails: Could not fetch URL
    secret: hunter2
  - {name: an upgrade is available, before: /srv/env/bin/pip install one==1.0, call: [pip.upgrade_available, One, /srv/env], returns: true}
  - {name: upgrade, call: [pip.upgrade, /srv/env], returns: {changes: {one: {old: '1.0', new: '2.0'}}, result: true, comment: ''}}
  - name: what an environment holds
    call: [virtualenv.get_resource_content, /srv/env, one, data/name]
    returns: "one-2.0\n"
    check: |
      site=$(echo /srv/env/lib/*/site-packages)
      salt-call --out=txt virtualenv.get_site_packages /srv/env | grep -x "local: $site"
      salt-call --out=txt virtualenv.get_distribution_path /srv/env one | grep -x "local: $site"
      salt-call --out=txt virtualenv.get_resource_path /srv/env one data/name | grep -x "local: $site/one/data/name"
  - {name: and what it does not, call: [virtualenv.get_distribution_path, /srv/env, three], fails: three}
  - {name: virtualenv has no upgrade, call: [virtualenv.create, /srv/env, upgrade=True], fails: needs venv}
  - name: clear
    call: [state.single, virtualenv.managed, /srv/env, clear=True, symlinks=True, 'pip_pkgs=[two]']
    check: test -L /srv/env/bin/python; test "$(cd /srv/env/lib/*/site-packages; echo one* two*)" = 'one* two two-1.0.dist-info'
  - {name: clear spares what is no environment, call: [virtualenv.create, /srv/wheels, clear=True], fails: a virtual environment, check: ls /srv/wheels/one*}
  - name: venv upgrades an environment and keeps its packages
    call: [virtualenv.create, /srv/env, venv_bin=venv, upgrade=True, symlinks=True]
    check: /srv/env/bin/python -c 'import two'; grep -e --upgrade /srv/env/pyvenv.cfg
