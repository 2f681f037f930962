# The root has only loopback, where one fake answers under Launchpad's names: its API, its archives and a key server.
setup: |
  printf 'os: Ubuntu\noscodename: jammy\n' >/etc/salt/grains
  names='launchpad.net ppa.launchpad.net ppa.launchpadcontent.net private-ppa.launchpadcontent.net keyserver.ubuntu.com'
  echo "127.0.0.1 $names" >>/etc/hosts
  mkdir -p /etc/gnupg /etc/ssl/certs; echo standard-resolver >/etc/gnupg/dirmngr.conf
  : >/etc/apt/sources.list
  mkdir -p /srv/lp/pkg/DEBIAN /srv/lp/archive/dists/jammy/main/binary-all; cd /srv/lp
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=fake \
    -addext "subjectAltName=DNS:${names// /,DNS:}"
  cat tls.crt >>/etc/ssl/certs/ca-certificates.crt
  printf 'Package: tiny\nVersion: 1.0\nArchitecture: all\nMaintainer: T <t@example.com>\nDescription: tiny\n' >pkg/DEBIAN/control
  dpkg-deb -Zgzip -b pkg archive/tiny.deb
  export GNUPGHOME=/tmp/gpg; mkdir -m 700 $GNUPGHOME
  gpg -q --batch --passphrase '' --quick-gen-key t@example.com ed25519 sign never
  gpg -a --export >key.asc; gpg --with-colons -k | awk -F: '/^fpr/ {printf "%s", $10}' >fingerprint
  cd archive; apt-ftparchive packages . >dists/jammy/main/binary-all/Packages
  cd dists/jammy
  { printf 'Codename: jammy\nComponents: main\nArchitectures: all\n'; apt-ftparchive release .; } >/tmp/Release
  gpg -q --clearsign -o InRelease /tmp/Release
  cd /srv/lp
  cat >fake.py <<'END'
  import base64, http.server, json, os, pathlib, ssl
  class Fake(http.server.BaseHTTPRequestHandler):
      def do_GET(self):
          status, body = self.answer(self.headers["Host"])
          self.send_response(status)
          self.send_header("Content-Length", str(len(body)))
          self.end_headers()
          self.wfile.write(body)
      def answer(self, host):
          keys = {"tools": open("fingerprint").read(), "empty": None, "forged": "A" * 40}
          name = self.path.removeprefix("/api/1.0/~team/+archive/")
          file = pathlib.Path("archive", self.path.partition("/ubuntu/")[2])
          login = "Basic " + base64.b64encode(b"me:hunter2").decode()
          if os.path.exists("down"):
              return 503, b""
          if host == "launchpad.net" and name in keys:
              return 200, json.dumps({"signing_key_fingerprint": keys[name]}).encode()
          if self.path.startswith("/pks/lookup"):
              return 200, open("key.asc", "rb").read()
          if host.startswith("private-") and self.headers["Authorization"] != login:
              return 401, b""
          return (200, file.read_bytes()) if file.is_file() else (404, b"")
  server = http.server.ThreadingHTTPServer(("127.0.0.1", 443), Fake)
  tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
  tls.load_cert_chain("tls.crt", "tls.key")
  server.socket = tls.wrap_socket(server.socket, server_side=True)
  if os.fork() == 0:
      server.serve_forever()
  END
  python3 fake.py >fake.log 2>&1
cases:
  - {name: one that Launchpad does not know, state: {pkgrepo.managed: {ppa: team/nope}}, fails: 404 Not Found}
  - {name: one with no key, state: {pkgrepo.managed: {ppa: team/empty}}, fails: has no signing key}
  - name: a key server that sends another key
    state: {pkgrepo.managed: {ppa: team/forged}}
    fails: gpg
    check: test -z "$(find /etc/apt -name 'team-*' -o -name 'brine-*')"
  - {name: a bad name, state: {pkgrepo.managed: {ppa: 'team/../x y'}}, fails: is not a PPA}
  - name: add one
    state: {pkgrepo.managed: {ppa: team/tools}}
    changes: {repo: 'ppa:team/tools'}
    check: grep -x 'deb https://ppa.launchpadcontent.net/team/tools/ubuntu jammy main' /etc/apt/sources.list.d/team-tools-jammy.list
  - {name: apt trusts it, state: {pkg.installed: {name: tiny}}}
  - name: by name, and with no network
    before: touch /srv/lp/down
    state: {pkgrepo.managed: {name: 'ppa:team/tools'}}
    unchanged: true
  - name: it stays while its key cannot be looked up
    state: {pkgrepo.absent: {ppa: team/tools, keyid_ppa: true}}
    fails: '503'
    check: rm /srv/lp/down; test -s /etc/apt/sources.list.d/team-tools-jammy.list
  - name: disable it
    state: {pkgrepo.managed: {ppa: team/tools, disabled: true}}
    check: test "$(cut -c1-5 /etc/apt/sources.list.d/team-tools-jammy.list)" = '# deb'
  - {name: enable it, state: {pkgrepo.managed: {ppa: team/tools}}}
  - name: its key alone
    before: cp /etc/apt/trusted.gpg.d/brine-* /tmp
    call: [pkg.del_repo_key, 'ppa:team/tools', keyid_ppa=True]
    check: test -z "$(find /etc/apt -name 'brine-*')"; cp /tmp/brine-*.gpg /etc/apt/trusted.gpg.d
  - name: remove it with its key
    state: {pkgrepo.absent: {ppa: team/tools, keyid_ppa: true}}
    check: test -z "$(find /etc/apt -name 'team-*' -o -name 'brine-*')"
  - name: one that Salt added, at the older address
    before: printf '%s http://ppa.launchpad.net/team/tools/ubuntu/ jammy main\n' deb '# deb-src' >/etc/apt/sources.list.d/old.list
    state: {pkgrepo.managed: {ppa: team/tools}}
    unchanged: true
  - name: its source line goes with it
    state: {pkgrepo.absent: {name: 'ppa:team/tools'}}
    check: test ! -e /etc/apt/sources.list.d/old.list
  - name: one in a sources file
    before: |
      for name in tools other; do
        printf 'Types: deb\nURIs: https://ppa.launchpadcontent.net/team/%s/ubuntu/\nSuites: jammy\nComponents: main\nSigned-By:\n' $name
        sed 's/^$/./; s/^/ /' /srv/lp/key.asc; echo
      done >/etc/apt/sources.list.d/new.sources
    state: {pkgrepo.managed: {ppa: team/tools}}
    unchanged: true
  - name: disabled there
    state: {pkgrepo.managed: {ppa: team/tools, enabled: false}}
    check: test -z "$(apt-cache policy | grep team/tools)"; apt-cache policy | grep team/other
  - name: enabled there
    state: {pkgrepo.managed: {ppa: team/tools}}
    check: apt-cache policy | grep team/tools; test -z "$(find /etc/apt -name 'team-*')"
  - name: removed from there
    state: {pkgrepo.absent: {ppa: team/tools}}
    check: test "$(grep -o 'team/[a-z]*' /etc/apt/sources.list.d/new.sources)" = team/other; apt-get update; rm /etc/apt/sources.list.d/new.sources
  - {name: a private one needs its key, state: {pkgrepo.managed: {ppa: team/secret, ppa_auth: 'me:hunter2'}}, fails: needs keyid, secret: hunter2}
  - name: a private one, with the wrong password
    sls: |
      secret:
        pkgrepo.managed: [{ppa: team/secret}, {ppa_auth: 'me:hunter1'}, {keyid: '{{ salt.cmd.run("cat /srv/lp/fingerprint") }}'}]
    fails: '401'
    secret: hunter1
  - name: a new password replaces the old
    sls: |
      secret:
        pkgrepo.managed: [{ppa: team/secret}, {ppa_auth: 'me:hunter2'}, {keyid: '{{ salt.cmd.run("cat /srv/lp/fingerprint") }}'}]
    secret: hunter
    check: test "$(grep -rho 'hunter.' /etc/apt)" = hunter2; test -z "$(find $(grep -rl hunter2 /etc/apt) -perm /o=r)"; apt-cache policy tiny | grep team/secret
  - {name: remove a private one, state: {pkgrepo.absent: {ppa: team/secret, ppa_auth: 'me:hunter2'}}, secret: hunter2}
  - name: Mint uses the release of Ubuntu under it
    before: |
      printf 'os: Mint\noscodename: vera\n' >/etc/salt/grains; echo UBUNTU_CODENAME=jammy >>/etc/os-release
    state: {pkgrepo.managed: {ppa: team/tools}}
    check: test -s /etc/apt/sources.list.d/team-tools-jammy.list
  - {name: not on Debian, before: rm /etc/salt/grains, state: {pkgrepo.managed: {ppa: team/tools}}, fails: a PPA needs Ubuntu}
  - name: Debian uses the line beside it
    state: {pkgrepo.managed: {name: 'deb file:/srv/debian ./', ppa: team/tools, refresh: false}}
    changes: {repo: 'deb file:/srv/debian ./'}
