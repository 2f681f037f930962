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
  - name: held
    state: {pkg.held: {name: lib}}
    changes: {lib: {name: lib, changes: {old: install, new: hold}, result: true, comment: Package lib is now being held.}}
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
  - name: a source with any file name
    state: {pkg.installed: {sources: [{loose: 'salt://download'}]}}
    changes: {loose: {old: '', new: '3.0'}}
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
  - name: debconf.show
    call: [debconf.show, app]
    secret: hunter2
  - {name: versions, call: [pkg.version, app, tiny], returns: {app: '2.0', tiny: ''}}
