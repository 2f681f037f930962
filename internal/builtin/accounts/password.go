package accounts

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/GehirnInc/crypt"
	"github.com/GehirnInc/crypt/md5_crypt"
	"github.com/GehirnInc/crypt/sha256_crypt"
	"github.com/GehirnInc/crypt/sha512_crypt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

const redacted = "XXX-REDACTED-XXX"

// ageLimits are the fields of a shadow entry after the password: Salt's key and argument for each, and chage's flag.
var ageLimits = [...]struct{ key, argument, flag string }{
	{"lstchg", "date", "-d"}, {"min", "mindays", "-m"}, {"max", "maxdays", "-M"},
	{"warn", "warndays", "-W"}, {"inact", "inactdays", "-I"}, {"expire", "expire", "-E"},
}

var schemes = [...]struct {
	name, prefix string
	crypter      func() crypt.Crypter
}{{"sha512", "$6$", sha512_crypt.New}, {"sha256", "$5$", sha256_crypt.New}, {"md5", "$1$", md5_crypt.New}}

// hashPassword makes up a salt if given none.
func hashPassword(password, salt, algorithm string) (string, error) {
	for _, scheme := range schemes {
		if scheme.name == algorithm && salt == "" {
			return scheme.crypter().Generate([]byte(password), nil)
		} else if scheme.name == algorithm {
			return scheme.crypter().Generate([]byte(password), []byte(scheme.prefix+salt))
		}
	}
	return "", fmt.Errorf("the algorithm must be sha512, sha256 or md5, not '%s'", algorithm)
}

func isHashOf(hash, password string) bool {
	for _, scheme := range schemes {
		if strings.HasPrefix(hash, scheme.prefix) {
			return scheme.crypter().Verify(hash, []byte(password)) == nil
		}
	}
	return false
}

// setPassword passes the hash on standard input, where no list of processes shows it.
func (db database) setPassword(name, hash string) error {
	if strings.ContainsAny(name+hash, ":\r\n") {
		return errors.New("neither a user's name nor a password's hash can hold a colon or a line break")
	}
	command := shell.Command{Argv: append(db.command("chpasswd"), "--encrypted"), Stdin: name + ":" + hash + "\n"}
	_, err := shell.Checked(db.ctx, command)
	return err
}

func (db database) setLock(name string, locked bool) error {
	return db.tool("usermod", name, flagged(map[string]bool{"--lock": locked, "--unlock": !locked})...)
}

type passwordArgs struct {
	Password  string `arg:"password" help:"The password's hash."`
	Hash      bool   `arg:"hash_password" help:"The password is clear text, for brine to hash. It writes SHA-512, and replaces a yescrypt or bcrypt hash once."`
	Enforce   bool   `arg:"enforce_password" default:"true" help:"Put the password back if it has been changed."`
	Empty     bool   `arg:"empty_password" help:"Allow logins with no password."`
	Lock      *bool  `arg:"password_lock" help:"Lock the password, or unlock it."`
	Date      *int   `arg:"date" help:"When the password last changed, in days since 1970."`
	MinDays   *int   `arg:"mindays" help:"Days before it may change again."`
	MaxDays   *int   `arg:"maxdays" help:"Days before it must."`
	WarnDays  *int   `arg:"warndays" help:"Days of warning before then."`
	InactDays *int   `arg:"inactdays" help:"Days after then until the account is locked."`
	Expire    *int   `arg:"expire" help:"When the account ends, in days since 1970; -1 for never."`
}

func (p passwordArgs) needsPassword(current string) bool {
	neverSet := current == "!" || current == "!!"
	if p.Password == "" || p.Empty || !p.Enforce && !neverSet {
		return false
	}
	unlocked := current
	if p.Lock != nil {
		unlocked = strings.TrimPrefix(current, "!")
	}
	if p.Hash {
		return !isHashOf(unlocked, p.Password)
	}
	return current != p.Password && unlocked != p.Password
}

func (p passwordArgs) set(db database, name string) (err error) {
	hash := p.Password
	if p.Hash {
		if hash, err = hashPassword(p.Password, "", "sha512"); err != nil {
			return err
		}
	}
	if p.Lock != nil && *p.Lock && !strings.HasPrefix(hash, "!") {
		hash = "!" + hash
	}
	return db.setPassword(name, hash)
}

func (p passwordArgs) differences(db database, name string, shadow *value.Dict) (found []difference) {
	current := shadow.GetString("passwd")
	switch locked := strings.HasPrefix(current, "!"); {
	case p.needsPassword(current):
		found = append(found, difference{"passwd", redacted, func() error { return p.set(db, name) }})
	case p.Empty && current != "":
		found = append(found, difference{
			"empty_password", true, func() error { return db.tool("passwd", name, "--delete") },
		})
	case p.Lock != nil && *p.Lock != locked:
		found = append(found, difference{"password_lock", *p.Lock, func() error { return db.setLock(name, *p.Lock) }})
	}
	if p.Expire != nil && *p.Expire == 0 {
		// As in Salt, zero says nothing: it does not end the account in 1970.
		p.Expire = nil
	}
	for i, days := range []*int{p.Date, p.MinDays, p.MaxDays, p.WarnDays, p.InactDays, p.Expire} {
		// A new password resets the date of the last change.
		if limit := ageLimits[i]; days != nil && (shadow.Get(limit.key) != *days || i == 0 && len(found) > 0) {
			found = append(found, difference{
				limit.argument, *days, func() error { return db.tool("chage", name, limit.flag, strconv.Itoa(*days)) },
			})
		}
	}
	return found
}
