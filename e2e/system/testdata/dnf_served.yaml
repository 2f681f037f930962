# As dnf.yaml, with a repository that has groups and advisories. The root has only loopback, where a fake Copr serves it.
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
  for v in 1.0 1.5 2.0; do build /srv/www tiny $v; done
  for v in 1.0 2.0; do build /srv/www plain $v; done
  for name in needed usual unwanted; do build /srv/www $name 1.0; done
  cat >/tmp/comps.xml <<'END'
  <comps>
  <group><id>tools</id><name>Small Tools</name><description>Some: tools</description><packagelist>
  <packagereq type="mandatory">needed</packagereq><packagereq type="default">usual</packagereq><packagereq type="default">unwanted</packagereq>
  <packagereq type="default">nowhere</packagereq><packagereq type="optional">plain</packagereq>
  </packagelist></group>
  <environment><id>all</id><name>Every Thing</name><grouplist><groupid>tools</groupid></grouplist><optionlist/></environment>
  </comps>
  END
  cat >/tmp/updateinfo.xml <<'END'
  <updates><update type="security"><id>SEC-1</id><severity>Important</severity><pkglist><collection>
  <package name="tiny" version="1.5" release="1" epoch="0" arch="noarch"><filename>tiny-1.5-1.noarch.rpm</filename></package>
  </collection></pkglist></update></updates>
  END
  createrepo_c -q -g /tmp/comps.xml /srv/www; modifyrepo_c /tmp/updateinfo.xml /srv/www/repodata
  rpm -i /srv/www/noarch/{tiny,plain}-1.0-1.noarch.rpm

  host=copr.fedorainfracloud.org; echo "127.0.0.1 $host" >>/etc/hosts
  printf '[main]\ndistribution=Fedora\nreleasever=9\n' >/etc/dnf/plugins/copr.conf
  mkdir -p /etc/yum.repos.d /srv/www/coprs/@team/tools/repo/fedora-9; cd /srv/www
  printf '[%s]\nname=Tools\nbaseurl=https://%s/\ngpgcheck=0\nenabled=%s\n\n' copr:$host:group_team:tools $host 1 coprdep:$host:other:lib $host 0 \
    >coprs/@team/tools/repo/fedora-9/dnf.repo
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /tmp/tls.key -out /tmp/tls.crt -subj /CN=fake -addext subjectAltName=DNS:$host
  cat /tmp/tls.crt >>/etc/ssl/certs/ca-certificates.crt
  python3 >/tmp/fake.log 2>&1 <<'END'
  import http.server, os, ssl
  server = http.server.ThreadingHTTPServer(("127.0.0.1", 443), http.server.SimpleHTTPRequestHandler)
  tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
  tls.load_cert_chain("/tmp/tls.crt", "/tmp/tls.key")
  server.socket = tls.wrap_socket(server.socket, server_side=True)
  if os.fork() == 0:
      server.serve_forever()
  END
observe: rpm -qa | sort; find /var/cache -name '*.rpm'
cases:
  - {name: a project that Copr does not know, state: {pkgrepo.managed: {copr: team/nope}}, fails: Project team/nope does not exist}
  - {name: a bad name, state: {pkgrepo.managed: {copr: --help}}, fails: is not a Copr project}
  - name: a Copr project
    state: {pkgrepo.managed: {copr: '@team/tools', priority: 5}}
    changes: {repo: 'copr:@team/tools'}
    check: grep -x priority=5 /etc/yum.repos.d/_copr*
  - name: downloaded
    state: {pkg.downloaded: {pkgs: [needed, {tiny: '1.0'}], refresh: false}}
    check: ls /var/cache/dnf/*/packages/{needed,tiny}-1.0-1.noarch.rpm; test ! -e /opt/needed
  - {name: advisories, call: [pkg.list_patches], returns: {SEC-1: {installed: false, summary: [tiny-1.5-1.noarch]}}}
  - {name: an unknown advisory, state: {pkg.patch_installed: {name: SEC-2}}, fails: '"SEC-2" not found'}
  - {name: a patch downloaded, state: {pkg.patch_downloaded: {name: SEC-1}}, check: grep 1.0 /opt/tiny}
  - name: the least that is secure
    state: {pkg.uptodate: {security: true, minimal: true, refresh_modules: true}}
    predicts: {tiny: {old: 1.0-1, new: 1.5-1}}
    changes: {tiny: {old: 1.0-1, new: 1.5-1}}
  - name: a patch
    before: rpm -U --oldpackage /srv/www/noarch/tiny-1.0-1.noarch.rpm
    state: {pkg.patch_installed: {advisory_ids: [SEC-1]}}
    changes: {tiny: {old: 1.0-1, new: 2.0-1}}
  - {name: exclude, state: {pkg.uptodate: {exclude: 'pla*'}}, unchanged: true}
  - {name: an option that dnf does not have, state: {pkg.uptodate: {secure: true}}, fails: --secure}
  - {name: an upgrade by name leaves the rest, call: [pkg.upgrade, tiny], returns: {}}
  - name: diff_attr
    call: [pkg.update, name=plain, diff_attr=release, refresh=False]
    returns: {plain: {old: [{version: '1.0', release: '1', arch: noarch}], new: [{version: '2.0', release: '1', arch: noarch}]}}
  - {name: on offer, call: [pkg.list_repo_pkgs, 'tin*', byrepo=True], returns: {'copr:copr.fedorainfracloud.org:group_team:tools': {tiny: [2.0-1, 1.5-1, 1.0-1]}}}
  - {name: a group's members, call: [pkg.group_info, tools], returns: {group: Small Tools, id: null, description: 'Some: tools', type: package group,
      mandatory: [needed], default: [nowhere, unwanted, usual], optional: [plain], conditional: []}}
  - name: a group
    state: {pkg.group_installed: {name: Small Tools, skip: [unwanted]}}
    changes: {needed: {old: '', new: 1.0-1}, usual: {old: '', new: 1.0-1}}
  - {name: a mandatory member, state: {pkg.group_installed: {name: tools, skip: [needed]}}, fails: cannot be skipped}
  - {name: an unknown group, state: {pkg.group_installed: {name: nope}}, fails: Group 'nope' not found}
  - {name: an environment, call: [pkg.group_install, Every Thing], returns: {unwanted: {old: '', new: 1.0-1}}}
  - name: remove a Copr project
    state: {pkgrepo.absent: {copr: '@team/tools'}}
    check: test -z "$(ls /etc/yum.repos.d)"
