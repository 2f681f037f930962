package auth

import (
	"maps"
	"net/netip"
	"strings"
	"sync"
	"time"
)

// One address may fail this many times as often as one user at it, since many users may share it.
const usersPerAddress = 10

// attempt is whose failures count against a login. Counting by user alone would let anyone lock a user out.
type attempt struct {
	network, user string
}

func attemptOf(offered Credentials, address string) attempt {
	// One IPv6 customer has a whole /64.
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String()
	}
	// Whoever guesses a shared secret can give another name each time.
	if offered.Eauth == "sharedsecret" {
		offered.User = ""
	}
	// A single sign-on has no user until it ends. Its ticket's signature keeps colleagues at one address apart.
	if offered.Eauth == EauthSSO {
		offered.User = offered.Ticket[strings.LastIndexByte(offered.Ticket, '.')+1:]
	}
	return attempt{address, shorten(offered.Eauth) + ":" + strings.ToLower(shorten(offered.User))}
}

type failures struct {
	count int
	since time.Time
}

// throttle counts failed logins on this server.
type throttle struct {
	limit  int
	window time.Duration

	mutex   sync.Mutex
	recent  map[attempt]failures
	sweptAt time.Time
}

func newThrottle(limit int, window time.Duration) *throttle {
	return &throttle{limit: limit, window: window, recent: map[attempt]failures{}}
}

func (t *throttle) blocks(a attempt) bool {
	return !t.record(a, false)
}

// record counts a failure, and tells whether the attempt was within the limits, so that its outcome may be told.
func (t *throttle) record(a attempt, failed bool) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if time.Since(t.sweptAt) > t.window {
		maps.DeleteFunc(t.recent, func(_ attempt, f failures) bool { return time.Since(f.since) > t.window })
		t.sweptAt = time.Now()
	}
	anyUser := attempt{network: a.network}
	byUser, byAddress := t.current(a), t.current(anyUser)
	if byUser.count >= t.limit || byAddress.count >= t.limit*usersPerAddress {
		return false
	}
	if failed {
		byUser.count++
		byAddress.count++
		t.recent[a], t.recent[anyUser] = byUser, byAddress
	}
	return true
}

func (t *throttle) current(a attempt) failures {
	if known, ok := t.recent[a]; ok && time.Since(known.since) <= t.window {
		return known
	}
	return failures{since: time.Now()}
}
