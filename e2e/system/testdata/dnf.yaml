# Debian's builds of dnf and rpm, on a host whose grains say that it is Red Hat's.
init: systemd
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
  build /srv/main lib 1.0 'Epoch: 2'; build /srv/main app 1.0 'Requires: lib'; build /srv/extra app 2.0; build /srv/later heir 1.0 'Obsoletes: tiny'; build /srv/salt loose 3.0
  createrepo_c -q /srv/main; createrepo_c -q /srv/extra; createrepo_c -q /srv/later
  export GNUPGHOME=/tmp/gpg; mkdir -m 700 $GNUPGHOME
  gpg -q --batch --passphrase '' --quick-gen-key t@example.com rsa2048 sign never; gpg -a --export >/srv/salt/key.asc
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
  - name: rpm's lock is waited for
    before: |
      python3 -c 'import fcntl,os,time; f=open("/var/lib/rpm/.rpm.lock","w"); fcntl.lockf(f,fcntl.LOCK_EX); open("/tmp/held","w")
      while os.path.exists("/tmp/held"): time.sleep(.05)' &
      until test -e /tmp/held; do sleep .05; done
      printf '#!/bin/sh\n/usr/bin/dnf "$@" || { rm /tmp/held /usr/local/bin/dnf; exit 1; }\n' >/usr/local/bin/dnf
      chmod +x /usr/local/bin/dnf
    call: [pkg.install, tiny, version=2.0-1, disableexcludes=all, setopt=exclude=tiny]
    returns: {tiny: {old: 1.5-1, new: 2.0-1}}
    check: test ! -e /tmp/held
  - name: downgrade
    state: {pkg.installed: {name: tiny, version: 1.0-1}}
    changes: {tiny: {old: 2.0-1, new: 1.0-1}}
  - {name: held, state: {pkg.held: {name: tiny}}, check: grep tiny /etc/dnf/plugins/versionlock.list}
  - {name: uptodate leaves a held package, state: {pkg.uptodate: {}}, unchanged: true}
  - {name: its name, call: [pkg.list_holds, 't.*', False], returns: [tiny]}
  - {name: its lock, call: [pkg.list_holds], returns: ['tiny-0:1.0-1.*']}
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
  - {name: modified, call: [pkg.modified, checksum=True, config=False], returns: {/opt/lib: [size, mode, checksum, device, symlink, owner, group]}}
  - {name: an unknown flag, call: [pkg.modified, md5=True], fails: "'md5' is not config or one of"}
  - {name: no repository to compare with, call: [pkg.diff, /opt/app.conf], fails: app-2.0-1}
  - name: diff
    before: printf '[all]\nbaseurl=file:///srv/main\n[more]\nbaseurl=file:///srv/extra\n' >/etc/yum.repos.d/all.repo
    call: [pkg.diff, /opt/app.conf, /opt/app, /opt/lib, /etc/hosts, /nothing]
    returns:
      /opt/app.conf: "--- A /opt/app.conf\n+++ B /opt/app.conf\n@@ -1 +1 @@\n-2.0\n+mine"
      /opt/lib: "--- A /opt/lib\n+++ B /opt/lib\n@@ -1 +0,0 @@\n-1.0"
      /opt/app: Unchanged
      /etc/hosts: Not managed
      /nothing: N/A
  - name: download what there is
    call: [pkg.download, tiny, nothing]
    fails: "{'tiny': '/var/cache/yum/packages/tiny-2.0-1.noarch.rpm', '_error': 'The following package(s) failed to download: nothing"
    check: test "$(ls -A /var/cache/yum/packages)" = tiny-2.0-1.noarch.rpm; rm /etc/yum.repos.d/all.repo
  - {name: architecture, call: [pkg.parse_arch, python3.11], returns: {name: python3.11, arch: null}}
  - name: another system's packages
    before: mkdir /srv/image; rpm --root /srv/image -i /srv/main/noarch/tiny-1.0-1.noarch.rpm; echo 0.1 >/srv/image/opt/tiny
    call: [pkg.info_installed, root=/srv/image, attr=version]
    returns: {tiny: {version: '1.0'}}
  - {name: and its files, call: [pkg.verify, root=/srv/image, verify_options=nomtime], returns: {/opt/tiny: {mismatch: [md5sum]}}}
  - name: and its keys
    call: [pkg.add_repo_key, 'salt://key.asc', root=/srv/image]
    check: |
      key=$(rpm --root /srv/image -q gpg-pubkey); salt-call pkg.get_repo_keys root=/srv/image | grep $key
      test -z "$(salt-call pkg.get_repo_keys | grep $key)"; salt-call pkg.get_repo_keys True root=/srv/image | grep -A1 Packager | grep t@example.com
      salt-call pkg.del_repo_key $key root=/srv/image; test -z "$(rpm --root /srv/image -qa gpg-pubkey)"
  - {name: a package is no key, call: [pkg.del_repo_key, tiny], fails: is not a key, check: rpm -q tiny}
  - {name: nothing to restart, call: [pkg.services_need_restart], returns: []}
  - name: a stand-in names an outdated process, since dnf passes over files in memory
    before: |
      systemd-run --unit reader sleep 999
      printf '#!/bin/sh\necho "%s : sleep 999"; echo "1 : init"\n' "$(systemctl show reader -P MainPID)" >/usr/local/bin/dnf; chmod +x /usr/local/bin/dnf
    call: [pkg.services_need_restart]
    returns: [reader]
    check: rm /usr/local/bin/dnf
  - {name: dnf has no branch without a plug-in, call: [pkg.refresh_db, branch=next], fails: 'unrecognized arguments: --branch=next'}
  - name: obsoletes off
    before: printf '[later]\nbaseurl=file:///srv/later\ngpgcheck=0\n' >/etc/yum.repos.d/later.repo
    state: {pkg.uptodate: {obsoletes: false}}
    unchanged: true
  - {name: pkg.update keeps what is obsolete, call: [pkg.update], returns: {}}
  - name: obsoletes
    state: {pkg.uptodate: {}}
    changes: {tiny: {old: 2.0-1, new: ''}, heir: {old: '', new: 1.0-1}}
  - name: obsoletes by name
    before: rpm -e heir; rpm -i /srv/main/noarch/tiny-2.0-1.noarch.rpm
    state: {pkg.uptodate: {pkgs: [tiny]}}
    predicts: {tiny: {old: 2.0-1, new: ''}}
    changes: {tiny: {old: 2.0-1, new: ''}, heir: {old: '', new: 1.0-1}}
  - {name: owners, call: [pkg.owner, /opt/app, /srv], returns: {/opt/app: app, /srv: ''}}
  - {name: files, call: [pkg.file_dict, 'ap*'], returns: {errors: [], packages: {app: [/opt/app, /opt/app.conf]}}}
  - {name: details, call: [pkg.info_installed, lib, 'attr=epoch,source,url'], returns: {lib: {epoch: '2', source: lib-1.0-1.src.rpm}}}
  - name: a comment on a repository that exists
    state: {pkgrepo.managed: {name: extra, enabled: false, comments: [mine, and yours]}}
    check: test "$(grep '^#' /etc/yum.repos.d/mine.repo | xargs)" = "$(echo \# mine \# and yours)"
  - name: basedir
    state: {pkgrepo.managed: {name: apart, baseurl: 'file:///srv/main', basedir: /etc/apart}}
    check: test "$(xargs </etc/apart/apart.repo)" = '[apart] name=apart baseurl=file:///srv/main'
