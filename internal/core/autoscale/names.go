package autoscale

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const idVariable = "instance-id"

var (
	variable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$(?:\{[^{}]+\}|` + idVariable + `|\w+)`)
	})
	// A name goes into targets, templates and commands, so it keeps to what a host's name may hold.
	safeName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,254}$`) })
	instanceID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^i-[0-9a-f]{8,32}$`) })
)

// template makes agents' ids: $instance-id is the instance's id, and $key or ${key} a tag's value.
type template string

func parseTemplate(text string) (template, error) {
	if !variable().MatchString(text) {
		return "", fmt.Errorf("the name '%s' would be the same for every instance; put $%s in it", text, idVariable)
	}
	if !safeName().MatchString(variable().ReplaceAllString(text, "x")) {
		return "", fmt.Errorf("the name '%s' may hold only $tag, ${a-tag}, $%s, letters, digits and . _ -",
			text, idVariable)
	}
	return template(text), nil
}

func (t template) fill(instance awsapi.Instance) (name string, err error) {
	name = variable().ReplaceAllStringFunc(string(t), func(found string) string {
		key := strings.Trim(found[1:], "{}")
		if key == idVariable {
			return instance.ID
		}
		if instance.Tag(key) == "" {
			err = fmt.Errorf("it has no tag '%s'", key)
		}
		return instance.Tag(key)
	})
	if err == nil && !safeName().MatchString(name) {
		err = fmt.Errorf("the name %.300q is not one of up to 255 letters, digits and . _ -", name)
	}
	return name, err
}

// holdsID tells whether an agent's id has an instance's id as a whole word.
func holdsID(agent, instance string) bool {
	isWordPart := func(r rune) bool { return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
	before, after, found := strings.Cut(agent, instance)
	return found && strings.TrimRightFunc(before, isWordPart) == before && strings.TrimLeftFunc(after, isWordPart) == after
}

// chooseName falls back to the instance's id, and says why.
func (c *change) chooseName(r *rule, seen awsapi.Instance) (warning string, err error) {
	name, unfit := r.name.fill(seen)
	if unfit == nil {
		if taken, err := c.isTaken(name); err != nil {
			return "", err
		} else if taken {
			unfit = fmt.Errorf("the name '%s' is taken", name)
		}
	}
	c.Agent = name
	if unfit == nil {
		return "", nil
	}
	c.Agent = c.ID
	c.service.log.Warn("an instance is named by its id", "instance", c.ID, "cause", unfit)
	return "it is named by its id, since " + unfit.Error(), nil
}

// isTaken tells whether another instance or an accepted agent has a name. A pending key is only anyone's claim.
func (c *change) isTaken(name string) (bool, error) {
	other, err := c.tx.InstanceNamed(c.ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, err
	}
	key, err := c.keyOf(name)
	return other.ID != "" && other.ID != c.ID || key.State == wire.KeyAccepted, err
}

func (c *change) keyOf(agent string) (store.Key, error) {
	keys, err := c.tx.LockKeys(c.ctx, []string{agent})
	return keys[agent], err
}

// owns tells whether the key under the instance's name is its own. An operator may have replaced it, or have given a
// name that holds no id to another machine.
func owns(instance store.Instance, key store.Key) bool {
	return key.State != "" && (key.PublicKey == instance.PublicKey || holdsID(instance.Agent, instance.ID))
}
