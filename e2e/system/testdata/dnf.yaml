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
    printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: tiny\nLicense: MIT\nBuildArch: noarch\n%s\n%%description\ntiny\n%%files\n' $2 $3 "$4" >/tmp/p.spec
    rpmbuild --quiet -bb --define "_topdir /tmp/rpm" --define "_rpmdir $1" /tmp/p.spec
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
