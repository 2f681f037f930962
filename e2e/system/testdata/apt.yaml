setup: |
  # deb FOLDER NAME VERSION [CONTROL LINE] [POSTINST]
  cat >/usr/local/bin/deb <<'END'
  #!/bin/sh -e
  d=$(mktemp -d); chmod 755 $d; mkdir -p $d/DEBIAN $d/etc $1
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: T <t@example.com>\nDescription: tiny\n%s\n' $2 $3 "$4" >$d/DEBIAN/control
  echo $3 >$d/etc/$2.conf; echo /etc/$2.conf >$d/DEBIAN/conffiles
  printf '#!/bin/sh\n%s\n' "$5" >$d/DEBIAN/postinst; chmod +x $d/DEBIAN/postinst
  dpkg-deb -Zgzip -b $d $1/$2_${3#*:}.deb >/dev/null
  cd $1; apt-ftparchive packages . >Packages; rm -f Release
  apt-ftparchive -o APT::FTPArchive::Release::Suite=$(basename $1) release . >/tmp/Release; mv /tmp/Release .
  END
  chmod +x /usr/local/bin/deb
  for v in 1.0 1.5 2.0; do deb /srv/main tiny $v; done
  deb /srv/main lib 1:1.0-1; deb /srv/main app 1.0 'Depends: lib'; deb /srv/main locked 1.0; deb /srv/main byhand 1.0
  deb /srv/main broken 1.0 '' 'echo the disk is on fire >&2; exit 1'
  deb /srv/main needy 1.0 'Depends: nowhere'
  deb /srv/backports app 2.0; sed -i '1i NotAutomatic: yes' /srv/backports/Release
  deb /srv/salt loose 3.0; mv /srv/salt/loose_3.0.deb /srv/salt/download
  deb /srv/signed secure 1.0
  export GNUPGHOME=/tmp/gpg; mkdir -m 700 $GNUPGHOME
  gpg -q --batch --passphrase '' --quick-gen-key t@example.com ed25519 sign never
  gpg -q --clearsign -o /srv/signed/InRelease /srv/signed/Release; gpg -a --export >/srv/salt/key.asc
  echo 'deb [trusted=yes] file:/srv/backports ./' >/etc/apt/sources.list
  # apt keeps a copy of what comes by copy:, as it does of a download.
  deb /srv/far remote 1.0; deb /srv/far extra 1.0; deb /srv/far social 1.0 'Recommends: extra'
  deb /srv/far asks 1.0 '' '. /usr/share/debconf/confmodule; db_get asks/word; echo "$RET" >/etc/asked'
observe: ls /var/cache/apt/archives/*.deb 2>/dev/null || true
cases:
  - name: add a repository
    state: {pkgrepo.managed: {name: 'deb [trusted=yes] file:/srv/main ./', file: /etc/apt/sources.list.d/main.list, humanname: Main}}
    changes: {repo: 'deb [trusted=yes] file:/srv/main ./'}
  - name: install with dependencies
    state: {pkg.installed: {name: app}}
    predicts: {app: {old: '', new: installed}}
    changes: {app: {old: '', new: '1.0'}, lib: {old: '', new: '1:1.0-1'}}
  - name: an epoch counts only if it is written
    state: {pkg.installed: {pkgs: [{lib: 1.0-1}, {app: '>=0.9'}]}}
    unchanged: true
  - name: conditions choose the newest that fits
    state: {pkg.installed: {pkgs: [app, {tiny: '>=1.0,<2'}]}}
    changes: {tiny: {old: '', new: '1.5'}}
  - name: allow_updates
    state: {pkg.installed: {name: tiny, version: '1.0', allow_updates: true}}
    unchanged: true
  - name: downgrade by a glob and hold
    state: {pkg.installed: {name: tiny, version: '1.0*', hold: true}}
    changes: {tiny: {old: '1.5', new: '1.0'}}
    check: test "$(apt-mark showhold)" = tiny
  - name: a hold stands
    state: {pkg.latest: {name: tiny}}
    fails: update_holds
  - name: update_holds
    state: {pkg.installed: {name: tiny, version: '1.5', update_holds: true}}
    check: test "$(apt-mark showhold)" = tiny
  - name: release
    state: {pkg.unheld: {name: tiny}}
    check: test -z "$(apt-mark showhold)"
  - name: pkg.hold only predicts where the settings say test
    before: "echo 'test: true' >>/etc/salt/minion"
    call: [pkg.hold, lib]
    returns: {lib: {name: lib, changes: {}, result: null, comment: Package lib is set to be held.}}
    check: sed -i '$d' /etc/salt/minion; test -z "$(apt-mark showhold)"
  - name: held
    state: {pkg.held: {name: lib}}
    changes: {lib: {name: lib, changes: {old: install, new: hold}, result: true, comment: Package lib is now being held.}}
  - {name: held at another version, state: {pkg.held: {name: lib, version: '2.0'}}, fails: 'lib (1:1.0-1) cannot be held at 2.0'}
  - {name: apt cannot keep to security updates, state: {pkg.uptodate: {security: true}}, fails: would take every upgrade}
  - {name: nor work on another root, call: [pkg.remove, lib, root=/srv/image], fails: "does not support Salt's 'root'"}
  - name: latest keeps an edited configuration file
    before: apt-mark unhold lib; echo mine >/etc/tiny.conf
    state: {pkg.latest: {pkgs: [tiny, app]}}
    changes: {tiny: {old: '1.5', new: '2.0'}}
    check: grep mine /etc/tiny.conf
  - name: fromrepo
    state: {pkg.latest: {name: app, fromrepo: backports}}
    changes: {app: {old: '1.0', new: '2.0'}}
  - name: uptodate
    before: deb /srv/main tiny 3.0
    state: {pkg.uptodate: {refresh: true}}
    predicts: {tiny: {old: '2.0', new: '3.0'}}
    changes: {tiny: {old: '2.0', new: '3.0'}}
  - name: pinning asks for a downgrade
    before: printf 'Package%s tiny\nPin%s version 2.0\nPin-Priority%s 1001\n' ':' ':' ':' >/etc/apt/preferences.d/tiny
    state: {pkg.uptodate: {}}
    fails: without --allow-downgrades
  - name: allow_downgrades
    state: {pkg.uptodate: {allow_downgrades: true}}
    changes: {tiny: {old: '3.0', new: '2.0'}}
    check: rm /etc/apt/preferences.d/tiny; salt-call pkg.upgrade name=tiny refresh=False
  - {name: records, call: [pkg.show, 'ap[p]', nothing, 'filter=depends,Description'], returns: {app: {'1.0': {Depends: lib, Description: tiny}, '2.0': {Description: tiny}}}}
  - {name: no records, call: [pkg.show, nothing], returns: {}}
  - {name: architecture, call: [pkg.parse_arch, 'zsh:i386'], returns: {name: zsh, arch: i386}}
  - name: a repository as it would be
    call: [pkg.expand_repo_def, 'repo=deb [signed-by=/k.gpg] http://localhost/ a main', architectures=arm64, file=/etc/apt/sources.list.d/a.list]
    returns: {file: /etc/apt/sources.list.d/a.list, comps: [main], disabled: false, dist: a, type: deb, uri: 'http://localhost/',
      line: 'deb [signed-by=/k.gpg arch=arm64] http://localhost/ a main', architectures: [arm64], signedby: /k.gpg}
    check: test ! -e /etc/apt/sources.list.d/a.list
  - {name: no checkrestart, call: [pkg.services_need_restart], fails: debian-goodies}
  - name: a stand-in for checkrestart
    before: printf '#!/bin/sh\necho PROCESSES; echo SERVICE:cron,7,/usr/sbin/cron; echo SERVICE:cron,8,/usr/sbin/cron; echo OTHER:a,9,/a' >/usr/sbin/checkrestart; chmod +x /usr/sbin/checkrestart
    call: [pkg.services_need_restart]
    returns: [cron]
  - name: a source with any file name
    state: {pkg.installed: {sources: [{loose: 'salt://download'}]}}
    changes: {loose: {old: '', new: '3.0'}}
  - name: a source with another version
    before: deb /srv/salt loose 3.1
    state: {pkg.installed: {sources: [{loose: 'salt://loose_3.1.deb'}]}}
    changes: {loose: {old: '3.0', new: '3.1'}}
  - {name: and back again, state: {pkg.installed: {sources: [{loose: 'salt://download'}]}}, changes: {loose: {old: '3.1', new: '3.0'}}}
  - name: held by its source
    state: {pkg.held: {sources: [{loose: 'salt://download'}]}}
    check: test "$(apt-mark showhold)" = loose
  - {name: selections, call: [pkg.get_selections, 'loo*'], returns: {hold: [loose]}}
  - {name: set them, call: [pkg.set_selections, 'selection={purge: [loose]}'], returns: {loose: {old: hold, new: purge}}}
  - {name: selected for a purge, call: [pkg.list_pkgs, purge_desired=True], returns: {loose: '3.0'}}
  - {name: select what dpkg does not know, call: [pkg.set_selections, 'selection={hold: [nothing]}'], fails: does not know}
  - name: a source that holds another package
    state: {pkg.installed: {sources: [{other: 'salt://download'}]}}
    fails: holds the package 'loose'
  - name: removed
    state: {pkg.removed: {pkgs: ['loos*', never-there]}}
    changes: {loose: {old: '3.0', new: ''}}
    check: test -e /etc/loose.conf
  - name: purged
    state: {pkg.purged: {pkgs: [loose, tiny]}}
    changes: {installed: {tiny: {old: '3.0', new: ''}}, removed: {loose: {old: '3.0', new: ''}}}
    check: test ! -e /etc/loose.conf
  - name: a package that a command installed is seen in the same run
    before: |
      printf 'app: pkg.installed\napt-get install -y byhand: cmd.run\nbyhand: pkg.purged\n' >/srv/salt/seen.sls
    call: [state.apply, seen]
    check: test ! -e /etc/byhand.conf
  - name: a held lock is waited for
    before: |
      python3 -c 'import fcntl,os,time; f=open("/var/lib/dpkg/lock-frontend","w"); fcntl.lockf(f,fcntl.LOCK_EX); open("/tmp/held","w")
      while os.path.exists("/tmp/held"): time.sleep(.05)' &
      until test -e /tmp/held; do sleep .05; done
      (until test "$(grep -sc tried /tmp/tries)" = 2; do sleep .05; done; rm /tmp/held /usr/local/bin/apt-get) &
      printf '#!/bin/sh\necho tried >>/tmp/tries; exec /usr/bin/apt-get "$@"\n' >/usr/local/bin/apt-get; chmod +x /usr/local/bin/apt-get
    call: [pkg.install, locked]
    returns: {locked: {old: '', new: '1.0'}}
  - name: an unknown package
    state: {pkg.installed: {name: tin.}}
    fails: Unable to locate package tin.
  - name: an unknown version
    state: {pkg.installed: {name: tiny, version: '9'}}
    fails: 'Available: 3.0, 2.0, 1.5, 1.0'
  - name: unmet dependencies
    state: {pkg.installed: {name: needy}}
    fails: 'Depends: nowhere'
  - name: names that apt would obey
    state: {pkg.installed: {pkgs: [app-, --help, 'a;b']}}
    fails: "'app-' is not the name of a package\n'--help' is not"
    check: dpkg -s app
  - name: a failing script's own words
    state: {pkg.installed: {name: broken}}
    fails: the disk is on fire
  - name: a half-installed package can be removed
    state: {pkg.removed: {name: broken}}
  - name: a key that is no key
    state: {pkgrepo.managed: {name: 'deb file:/srv/signed ./', key_text: '<html>'}}
    fails: not an OpenPGP public key
    check: test -z "$(grep signed /etc/apt/sources.list)"
  - name: a signed repository
    sls: |
      deb [signed-by=/etc/apt/keyrings/t.gpg] file:/srv/signed ./:
        pkgrepo.managed: [{key_url: 'salt://key.asc'}, {aptkey: false}]
      secure: pkg.installed
  - name: keys for signed-by
    sls: |
      {% set key = salt.pkg.get_repo_keys(aptkey=False).values() | first %}
      {% set trusted = salt.pkg.get_repo_keys() %}
      keys: {test.succeed_without_changes: [{comment: '{{ key.uid }} {{ key.bits }} {{ key.fingerprint.endswith(key.keyid) }} {{ key.keyid in trusted }} {{ trusted | length > 1 }}'}]}
    comment: t@example.com 255 True False True
    unchanged: true
  - {name: a key that is not there, call: [pkg.del_repo_key, keyid=0123ABCD, aptkey=False], returns: false}
  - name: keys removed by their ids
    call: [pkg.add_repo_key, 'salt://key.asc']
    check: |
      id=$(GNUPGHOME=/tmp/gpg gpg --with-colons -k | awk -F: '/^pub/ {print $5}')
      mkdir /etc/keys; cp /srv/salt/key.asc /etc/keys; cat /etc/apt/keyrings/t.gpg /usr/share/keyrings/debian-archive-keyring.gpg >/etc/keys/many.gpg
      salt-call pkg.del_repo_key keyid="'0x$id'" aptkey=False keydir=/etc/keys 2>&1 | grep 'many.gpg holds other keys'; test "$(ls /etc/keys)" = many.gpg
      salt-call pkg.get_repo_keys | grep $id; salt-call pkg.del_repo_key keyid="'$id'"; test -z "$(salt-call pkg.get_repo_keys | grep $id)"
      mv /usr/bin/apt-key /tmp; salt-call pkg.add_repo_key salt://key.asc
      salt-call pkg.get_repo_keys | grep $id; salt-call pkg.del_repo_key keyid="'$id'"; test -z "$(salt-call pkg.get_repo_keys | grep $id)"
  - name: disable it in place
    state: {pkgrepo.managed: {name: 'deb [signed-by=/etc/apt/keyrings/t.gpg] file:/srv/signed ./', disabled: true}}
    check: test "$(grep -c signed /etc/apt/sources.list)" = 1; grep '^# deb .*signed' /etc/apt/sources.list
  - name: a password in a URL
    state: {pkgrepo.managed: {name: 'deb http://u:hunter2@localhost/ a main', refresh: false, enabled: false}}
    comment: <redacted>@localhost
  - name: remove a repository
    state: {pkgrepo.absent: {name: 'deb file:/srv/main/ ./'}}
    check: test ! -e /etc/apt/sources.list.d/main.list
  - name: debconf
    state:
      debconf.set:
        name: app
        data: {app/on: {type: boolean, value: true}, app/say: {type: string, value: 'a  $b; c'}, app/pass: {type: password, value: hunter2}}
    changes: {app/on: 'true', app/say: 'a  $b; c', app/pass: (password hidden)}
    secret: hunter2
  - name: debconf from a template
    before: printf 'app app/say string {{ word }}\r\n' >/srv/salt/answers
    state: {debconf.set_file: {source: 'salt://answers', template: jinja, context: {word: hello}}}
    changes: {app/say: hello}
  - name: debconf.set_template
    call: [debconf.set_template, 'salt://answers', jinja, '{word: first}', '{word: second}']
    check: debconf-show app | grep 'app/say. first'
  - name: debconf.show
    call: [debconf.show, app]
    secret: hunter2
  - {name: versions, call: [pkg.version, app, tiny], returns: {app: '2.0', tiny: ''}}
  - {name: owners, call: [pkg.owner, /etc/app.conf, /srv], returns: {/etc/app.conf: app, /srv: ''}}
  - {name: files, call: [pkg.file_list, app, tiny], returns: {errors: [package tiny is not installed], files: [/., /etc, /etc/app.conf]}}
  - {name: details, call: [pkg.info_installed, lib, 'attr=version,arch'], returns: {lib: {version: '1:1.0-1', arch: all}}}
  - name: downloaded
    before: echo 'deb [trusted=yes] copy:/srv/far ./' >/etc/apt/sources.list
    state: {pkg.downloaded: {name: remote}}
    comment: 'Packages downloaded: remote'
    check: test -e /var/cache/apt/archives/remote_1.0_all.deb; test ! -e /etc/remote.conf
  - name: another system's cache
    before: mkdir -p /srv/image/var/cache/apt/archives; cp /srv/far/extra_1.0.deb /srv/image/var/cache/apt/archives
    call: [pkg.list_downloaded, root=/srv/image]
    check: test "$(salt-call pkg.list_downloaded /srv/image | grep -o '/[a-z/]*_')" = /srv/image/var/cache/apt/archives/extra_
  - {name: apt has no other root, call: [pkg.info_installed, root=/srv/image], fails: root is not available}
  - name: downloaded though it is installed
    before: apt-get install -y remote; apt-get clean
    state: {pkg.downloaded: {name: remote}}
  - name: downloadonly installs nothing
    state: {pkg.installed: {name: extra, downloadonly: true}}
    check: test -e /var/cache/apt/archives/extra_1.0_all.deb; test ! -e /etc/extra.conf
  - name: upgrades downloaded only
    before: deb /srv/far remote 2.0
    state: {pkg.uptodate: {refresh: true, download_only: true, pkgs: ['rem*']}}
    check: test -e /var/cache/apt/archives/remote_2.0_all.deb; grep 1.0 /etc/remote.conf
  - {name: on offer, call: [pkg.list_repo_pkgs, 'remo*'], returns: {remote: ['2.0', '1.0']}}
  - {name: an upgrade by name leaves the rest, call: [pkg.upgrade, name=app], returns: {}}
  - name: install_recommends counts over apt's setting
    before: echo 'APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/lean
    state: {pkg.installed: {name: social, install_recommends: true, resolve_capabilities: true}}
    changes: {extra: {old: '', new: '1.0'}, social: {old: '', new: '1.0'}}
  - {name: what is not needed, before: dpkg --purge social; apt-mark manual lib, call: [pkg.autoremove, list_only=True], returns: [extra]}
  - {name: autoremove, call: [pkg.autoremove, purge=True], returns: {extra: {old: '1.0', new: ''}}, check: test ! -e /etc/extra.conf}
  - name: answers before installing
    before: echo 'asks asks/word string please' >/srv/salt/asks
    state: {pkg.installed: {name: asks, debconf: 'salt://asks'}}
    check: grep -x please /etc/asked
  - {name: an answer in several words, call: [debconf.set, asks, asks/word, string, yes please, do]}
  - {name: is one answer, call: [debconf.show, asks], returns: [[asks/word, string, yes please do]]}
  - {name: apt cannot verify, state: {pkg.installed: {name: app, pkg_verify: true}}, fails: pkg_verify is not available}
  - name: failhard
    before: echo 'deb [trusted=yes] http://localhost:9/ ./' >/etc/apt/sources.list; echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/lean
    call: [pkg.refresh_db, failhard=True]
    fails: Failed to fetch
