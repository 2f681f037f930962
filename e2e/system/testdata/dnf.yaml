# Debian's builds of dnf and rpm, on a host whose grains say that it is Red Hat's.
setup: |
  echo 'grains: {os_family: RedHat}' >>/etc/salt/minion
  mkdir -p /etc/dnf/plugins /etc/dnf/vars /etc/rpm; echo 9 >/etc/dnf/vars/releasever; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
  touch /etc/dnf/plugins/versionlock.list
  printf '[main]\nenabled=1\nlocklist=/etc/dnf/plugins/versionlock.list\n' >/etc/dnf/plugins/versionlock.conf
  printf '[main]\nenabled=0\n' >/etc/dnf/plugins/local.conf
  rpm --initdb
  # build FOLDER NAME VERSION [HEADER]
  build() {
    printf '%s\n' "Name: $2" "Version: $3" 'Release: 1' 'Summary: tiny' 'License: MIT' 'BuildArch: noarch' "$4" %description tiny \
      %install "mkdir -p %{buildroot}/opt; echo $3 | tee %{buildroot}/opt/$2 %{buildroot}/opt/$2.conf" \
      %files /opt/$2 "%config(noreplace) /opt/$2.conf" >/tmp/p.spec
    rpmbuild --quiet -bb --define "_topdir /tmp/rpm" --define "_rpmdir $1" --define '__os_install_post %nil' /tmp/p.spec
  }
  for v in 1.0 1.5 2.0; do build /srv/main tiny $v; done
  build /srv/main lib 1.0 'Epoch: 2'; build /srv/main app 1.0 'Requires: lib'; build /srv/extra app 2.0; build /srv/salt loose 3.0
  createrepo_c -q /srv/main; createrepo_c -q /srv/extra
  mkdir -p /etc/yum.repos.d; printf '# mine\n[extra]\nname=Extra\nbaseurl=file:///srv/extra\ngpgcheck=0\n' >/etc/yum.repos.d/mine.repo
observe: rpm -qa | sort
cases:
  - name: add a repository
    state: {pkgrepo.managed: {name: apps, humanname: Main, baseurl: 'file:///srv/main', gpgcheck: false}}
    changes: {repo: apps}
  - name: change one in place
    state: {pkgrepo.managed: {name: extra, enabled: false, gpgcheck: 0, password: hunter2}}
    changes: {password: {old: null, new: XXX-REDACTED-XXX}, enabled: {old: null, new: '0'}}
    secret: hunter2
    check: grep '# mine' /etc/yum.repos.d/mine.repo
  - name: install
    state: {pkg.installed: {pkgs: [app, {tiny: '1.5'}]}}
    changes: {app: {old: '', new: 1.0-1}, lib: {old: '', new: '2:1.0-1'}, tiny: {old: '', new: 1.5-1}}
  - name: downgrade
    state: {pkg.installed: {name: tiny, version: 1.0-1}}
    changes: {tiny: {old: 1.5-1, new: 1.0-1}}
  - {name: held, state: {pkg.held: {name: tiny}}, check: grep tiny /etc/dnf/plugins/versionlock.list}
  - {name: uptodate leaves a held package, state: {pkg.uptodate: {}}, unchanged: true}
  - {name: its lock, call: [pkg.list_holds, 't.*'], returns: ['tiny-0:1.0-1.*']}
  - {name: unheld, state: {pkg.unheld: {name: tiny}}}
  - name: uptodate
    state: {pkg.uptodate: {}}
    changes: {tiny: {old: 1.0-1, new: 2.0-1}}
  - name: latest from another repository
    state: {pkg.latest: {name: app, fromrepo: extra, refresh: false}}
    changes: {app: {old: 1.0-1, new: 2.0-1}}
  - name: a source
    state: {pkg.installed: {sources: [{loose: 'salt://noarch/loose-3.0-1.noarch.rpm'}]}}
    changes: {loose: {old: '', new: 3.0-1}}
  - name: removed
    state: {pkg.removed: {name: loose}}
    changes: {loose: {old: 3.0-1, new: ''}}
  - name: an unknown package
    state: {pkg.installed: {name: nothing, refresh: false}}
    fails: Unable to find a match
  - name: remove a repository
    state: {pkgrepo.absent: {name: apps}}
    check: test ! -e /etc/yum.repos.d/apps.repo
  - name: pkg_verify repairs a package
    before: echo junk >/opt/app; echo mine >/opt/app.conf
    state: {pkg.installed: {name: app, version: 2.0-1, enablerepo: extra, refresh: false, pkg_verify: [{ignore_types: [config]}]}}
    predicts: {app: {}}
    changes: {app: {old: 2.0-1, new: 2.0-1}}
    comment: '/opt/app: size, md5sum'
    check: grep 2.0 /opt/app; grep mine /opt/app.conf
  - name: what it cannot repair
    state: {pkg.installed: {name: app, enablerepo: extra, refresh: false, pkg_verify: true}}
    fails: "could not be remediated:\n/opt/app.conf"
  - name: verify
    before: rm /opt/lib
    call: [pkg.verify, app, lib, 'verify_options=nomtime,nosize']
    returns: {/opt/app.conf: {mismatch: [md5sum], type: config}, /opt/lib: {missing: true}}
  - {name: owners, call: [pkg.owner, /opt/app, /srv], returns: {/opt/app: app, /srv: ''}}
  - {name: files, call: [pkg.file_dict, 'ap*'], returns: {errors: [], packages: {app: [/opt/app, /opt/app.conf]}}}
  - {name: details, call: [pkg.info_installed, lib, 'attr=epoch,source,url'], returns: {lib: {epoch: '2', source: lib-1.0-1.src.rpm}}}
  - name: a comment on a repository that exists
    state: {pkgrepo.managed: {name: extra, enabled: false, comments: [mine, and yours]}}
    check: test "$(grep '^#' /etc/yum.repos.d/mine.repo | xargs)" = "$(echo \# mine \# and yours)"
  - name: basedir
    state: {pkgrepo.managed: {name: apart, baseurl: 'file:///srv/main', basedir: /etc/apart}}
    check: test "$(xargs </etc/apart/apart.repo)" = '[apart] name=apart baseurl=file:///srv/main'
