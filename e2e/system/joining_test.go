//go:build system

package system

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/testkit/testroot"
)

func TestAHostJoinsAndIsUpgraded(t *testing.T) {
	testroot.Run(t, testroot.Systemd, func(t *testing.T) {
		const upgrade = "brine upgrade -c /etc/server -t 60 web1"
		const status = "systemctl show brine-agent -p MainPID -p NRestarts -p ActiveState -p UnitFileState"
		testroot.Sh(t, `
			mkdir /etc/server
			cp /usr/bin/brine /srv/served
			printf 'root_dir: /srv/server\nagent_binaries: {`+runtime.GOARCH+`: /srv/served}\n' >/etc/server/master
			systemd-run --unit server brine server -c /etc/server
			timeout 120 sh -c 'until salt-run -c /etc/server test.arg >/dev/null 2>&1; do sleep .2; done'
			mount -t tmpfs -o mode=755 tmpfs /usr/local/bin

			useradd ada
			echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada
			salt-run -c /etc/server join.token web1 grains='{role: web}' --out json |
				python3 -c 'import json, sys; print(json.load(sys.stdin)["command"])' >/tmp/line
			su ada -c 'bash /tmp/line'
			salt -c /etc/server -t 60 web1 grains.get joined:role | grep -w web
			perl -e 'do "/etc/needrestart/conf.d/brine-agent.conf";
				exit !grep { "brine-agent.service" =~ $_ && !$nrconf{override_rc}{$_} } keys %{$nrconf{override_rc}}'`)
		joined := testroot.Sh(t, status)
		assert.Regexp(t, `(?s)ActiveState=active.*UnitFileState=enabled`, joined)

		t.Log("a full disk, and a binary that a package owns, leave the agent as it was")
		assert.Contains(t, testroot.Sh(t, `
			echo another build >>/srv/served
			mount -o remount,size=$(($(stat -c %s /srv/served) * 3 / 2)) /usr/local/bin
			! `+upgrade), "no space left on device")
		assert.Contains(t, testroot.Sh(t, `
			mount -o remount,size=1g /usr/local/bin
			echo /usr/local/bin/brine >>/var/lib/dpkg/info/curl.list
			! `+upgrade), "web1: left alone: a package installed /usr/local/bin/brine")

		assert.Contains(t, testroot.Sh(t, `sed -i '$d' /var/lib/dpkg/info/curl.list; `+upgrade), "web1: upgraded")

		assert.Contains(t, testroot.Sh(t, `
			mv /srv/served /srv/second
			printf '#!/bin/sh\n[ "$1" = version ] && exec echo brine 3\nkill -SEGV $$\n' >/srv/served
			! `+upgrade), "web1: failed: the agent has gone back")
		assert.Equal(t, "brine\nbrine.previous\n", testroot.Sh(t, `
			salt -c /etc/server -t 60 web1 test.ping >/dev/null
			cmp /srv/second /proc/$(systemctl show brine-agent -p MainPID --value)/exe
			cmp /srv/second /usr/local/bin/brine
			cmp /usr/bin/brine /usr/local/bin/brine.previous
			ls -A /usr/local/bin`))
		assert.Equal(t, joined, testroot.Sh(t, status))
	})
}
