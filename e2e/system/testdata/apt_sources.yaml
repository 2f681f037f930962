# A .sources file as Debian 12's images have it. uses prints what apt itself reads from the files.
setup: |
  export GNUPGHOME=/tmp/gpg; mkdir -m 700 $GNUPGHOME
  gpg -q --batch --passphrase '' --quick-gen-key t@example.com ed25519 sign never
  gpg --export >/usr/share/keyrings/t.gpg; gpg -a --export >/srv/salt/key.asc
  for suite in stable updates; do
    for comp in main contrib free; do
      mkdir -p /srv/debian/dists/$suite/$comp/{binary-all,source}; touch /srv/debian/dists/$suite/$comp/{binary-all/Packages,source/Sources}
    done
    cd /srv/debian/dists/$suite
    { printf 'Suite: %s\nComponents: main contrib free\nArchitectures: all\n' $suite; apt-ftparchive release .; } >/tmp/Release
    gpg -q --clearsign -o InRelease /tmp/Release
  done
  ln -s debian /srv/other
  cat >/etc/apt/sources.list.d/debian.sources <<'END'
  Types: deb
  # http://snapshot.example.com/archive
  URIs: file:/srv/debian
  Suites: stable updates
  Components: main contrib
  Signed-By: /usr/share/keyrings/t.gpg
  END
  cat >/usr/local/bin/uses <<'END'
  #!/bin/bash -e
  test -z "$(apt-get -qq update 2>&1 | tee /dev/stderr)"
  apt-get indextargets --no-release-info --format '$(SITE) $(TARGET_OF) $(RELEASE) $(COMPONENT)' |
    sed 's#file:/srv/##' | sort -u | diff - <(printf '%s\n' "$@" | sort)
  END
  chmod +x /usr/local/bin/uses
cases:
  - {name: it is there already, state: {pkgrepo.managed: {name: 'deb file:/srv/debian/ updates main'}}, unchanged: true}
  - name: described
    call: [pkg.get_repo, 'deb file:/srv/debian stable main']
    returns:
      {file: /etc/apt/sources.list.d/debian.sources, comps: [main, contrib], disabled: false, dist: stable, type: deb, uri: 'file:/srv/debian',
       line: 'deb [signed-by=/usr/share/keyrings/t.gpg] file:/srv/debian stable main contrib', architectures: [], signedby: /usr/share/keyrings/t.gpg}
  - name: a component for one suite
    state: {pkgrepo.managed: {name: 'deb file:/srv/debian stable main free'}}
    check: uses 'debian deb stable '{main,contrib,free} 'debian deb updates '{main,contrib}; test ! -s /etc/apt/sources.list
  - name: source packages get the key of their release
    state: {pkgrepo.managed: {name: 'deb-src file:/srv/debian stable main'}}
    check: uses 'debian deb stable '{main,contrib,free} 'debian deb updates '{main,contrib} 'debian deb-src stable main'
  - name: a new key for the whole release
    state: {pkgrepo.managed: {name: 'deb [signed-by=/etc/apt/keyrings/new.gpg] file:/srv/debian stable main', key_url: 'salt://key.asc'}}
    check: uses 'debian deb stable '{main,contrib,free} 'debian deb updates '{main,contrib} 'debian deb-src stable main'
  - name: disable one component
    state: {pkgrepo.managed: {name: 'deb file:/srv/debian updates contrib', disabled: true}}
    check: uses 'debian deb stable '{main,contrib,free} 'debian deb updates main' 'debian deb-src stable main'
  - name: enable it
    state: {pkgrepo.managed: {name: 'deb file:/srv/debian updates contrib'}}
    check: uses 'debian deb stable '{main,contrib,free} 'debian deb updates '{main,contrib} 'debian deb-src stable main'
  - name: comps is exact
    state: {pkgrepo.managed: {name: 'deb file:/srv/debian stable main', comps: main}}
    check: uses 'debian deb stable main' 'debian deb updates '{main,contrib} 'debian deb-src stable main'
  - name: remove a suite
    state: {pkgrepo.absent: {name: 'deb file:/srv/debian updates'}}
    check: uses 'debian '{deb,deb-src}' stable main'; grep snapshot /etc/apt/sources.list.d/debian.sources
  - name: a new file
    state: {pkgrepo.managed: {name: 'deb [arch=all signed-by=/usr/share/keyrings/t.gpg] file:/srv/other stable free', file: /etc/apt/sources.list.d/other.sources}}
    check: uses 'debian '{deb,deb-src}' stable main' 'other deb stable free'
  - name: it goes with its last stanza
    state: {pkgrepo.absent: {name: 'deb file:/srv/other stable free'}}
    check: test ! -e /etc/apt/sources.list.d/other.sources
  - name: consolidate
    before: for comp in main free; do printf '# mine\ndeb [trusted=yes] file:/srv/other stable %s\n' $comp >/etc/apt/sources.list.d/$comp.list; done; cp /usr/share/keyrings/t.gpg /etc/apt/trusted.gpg.d
    sls: |
      deb [trusted=yes] file:/srv/other stable contrib: {pkgrepo.managed: [{consolidate: true}]}
    check: |
      test "$(cat /etc/apt/sources.list)" = 'deb [trusted=yes] file:/srv/other stable contrib free main'
      test "$(ls /etc/apt/sources.list.d)" = debian.sources
  - name: a key for signed-by alone
    before: rm /etc/apt/trusted.gpg.d/t.gpg; echo 'deb file:/srv/other updates main' >/etc/apt/sources.list
    call: [pkg.add_repo_key, 'salt://key.asc', aptkey=False, keyfile=alone.gpg]
    check: cmp /etc/apt/keyrings/alone.gpg /usr/share/keyrings/t.gpg; apt-get update 2>&1 | grep NO_PUBKEY
  - name: a key for every repository
    call: [pkg.add_repo_key, 'salt://key.asc']
    check: |
      uses 'debian '{deb,deb-src}' stable main' 'other deb updates main'
      salt-call pkg.del_repo_key keyid="'$(gpg --homedir /tmp/gpg --with-colons -k | awk -F: '/^fpr/ {print $10}')'"
      apt-get update 2>&1 | grep NO_PUBKEY
