package iptables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

// targetOptions belong to a target, so iptables takes them only after the jump.
const targetOptions = "add-set del-set exist timeout and-mark or-mark xor-mark set-mark set-xmark save-mark " +
	"restore-mark mask nfmask ctmask and-tos or-tos xor-tos set-tos set-class set-dscp set-dscp-class set-mss " +
	"clamp-mss-to-pmtu checksum-fill ecn-tcp-remove strip-options log-level log-prefix log-uid log-ip-options " +
	"log-tcp-options log-tcp-sequence nflog-group nflog-prefix nflog-range nflog-threshold queue-num " +
	"queue-balance queue-bypass queue-cpu-fanout reject-with to to-destination to-source to-ports to-port random " +
	"persistent on-ip on-port tproxy-mark gateway helper notrack zone ctevents expevents ttl-set ttl-inc ttl-dec " +
	"hl-set hl-inc hl-dec src-pfx dst-pfx restore selctx label type random-fully nflog-size new hashmode " +
	"clustermac total-nodes local-node hash-init nodst rateest-name rateest-interval rateest-ewmalog hmark-tuple " +
	"hmark-mod hmark-offset hmark-rnd hmark-src-prefix hmark-dst-prefix hmark-sport-mask hmark-dport-mask " +
	"hmark-spi-mask hmark-proto-mask led-trigger-id led-delay led-always-blink ulog-nlgroup ulog-prefix " +
	"ulog-cprange ulog-qthreshold " +
	// These are the targets of xtables-addons.
	"addr tname delude tarpit honeypot reset set-mac and-mask or-mask shift prefix reuse static ttl"

// builder turns a state's keywords into iptables' arguments, in an order that it accepts.
type builder struct {
	options *value.Dict
	words   []string
	err     error
}

func buildRule(given *value.Dict) ([]string, error) {
	b := &builder{options: value.NewDict()}
	renamed := map[string]string{"target": "jump", "j": "jump", "if": "i", "of": "o", "protocol": "p", "name_": "name"}
	if given.GetString("match") != "policy" {
		renamed["proto"] = "p"
	}
	for key, content := range given.All() {
		name := value.Str(key)
		if name == "name" || strings.HasPrefix(name, "__") || state.IsGlobalArgument(name) {
			continue
		}
		if other, ok := renamed[name]; ok {
			name = other
		}
		b.options.Set(name, content)
	}
	b.take("i", "o", "p")
	b.takeMatches()
	last := append([]string{"jump", "goto"}, strings.Fields(targetOptions)...)
	for _, key := range value.Strings(value.Tuple(b.options.Keys())) {
		if !slices.Contains(last, key) {
			b.take(key)
		}
	}
	b.take(last...)
	return b.words, b.err
}

func (b *builder) takeMatches() {
	matches, _ := b.options.Delete("match")
	for _, match := range strings.FieldsFunc(strings.Join(value.Strings(matches), ","), func(r rune) bool {
		return r == ',' || r == ' '
	}) {
		b.words = append(b.words, "-m", match)
	}
	sets, _ := b.options.Delete("match-set")
	for _, set := range value.Strings(sets) {
		b.words = append(b.words, "-m", "set")
		b.emit("match-set", set)
	}
	if states, ok := b.options.Delete("connstate"); ok {
		b.need("state")
		b.emit("state", states)
	}
	b.take("dport", "sport")
	for _, implied := range [][2]string{{"dports", "multiport"}, {"sports", "multiport"}, {"comment", "comment"}} {
		if b.options.Has(implied[0]) {
			b.need(implied[1])
			b.take(implied[0])
		}
	}
	if value.Truth(b.options.Get("set")) {
		set, _ := b.options.Delete("set")
		b.emit("match-set", set)
	}
}

func (b *builder) need(match string) {
	for i := 1; i < len(b.words); i++ {
		if b.words[i-1] == "-m" && b.words[i] == match {
			return
		}
	}
	b.words = append(b.words, "-m", match)
}

func (b *builder) take(keys ...string) {
	for _, key := range keys {
		if content, ok := b.options.Delete(key); ok {
			b.emit(key, content)
		}
	}
}

func flagFor(key string) string {
	if len(key) == 1 {
		return "-" + key
	}
	return "--" + key
}

func (b *builder) emit(key string, content any) {
	flag := flagFor(key)
	if key == "comment" || strings.HasSuffix(key, "log-prefix") {
		b.words = append(b.words, flag, value.Str(content))
		return
	}
	items, negated := value.Strings(content), false
	for i, item := range items {
		for _, prefix := range []string{"!", "not "} {
			if rest, ok := strings.CutPrefix(item, prefix); ok {
				items[i], negated = strings.TrimSpace(rest), true
			}
		}
	}
	if negated {
		b.words = append(b.words, "!")
	}
	text := strings.Join(items, ",")
	operands, err := shell.Split(text)
	if err != nil || value.HasMarks(content) && (len(operands) > 1 || strings.HasPrefix(text, "-")) {
		b.err = fmt.Errorf(
			"%q cannot be the value of %s: its quotes do not pair, or it is event text that would add options", text, key)
	}
	b.words = append(append(b.words, flag), operands...)
}
