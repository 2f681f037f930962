package wire

import (
	"errors"
	"fmt"
	"strings"
)

// CheckTag tells why the agent id may not send an event with this tag.
func CheckTag(id, tag string) error {
	if tag == "" {
		return errors.New("an event needs a tag")
	}
	// A state run's progress, under state_events, is salt/job/JID/prog/ID/NUMBER.
	parts := strings.Split(tag, "/")
	if len(parts) == 6 && strings.HasPrefix(tag, "salt/job/") && parts[3] == "prog" && parts[4] == id {
		return nil
	}
	if len(parts) == 5 && strings.HasPrefix(tag, "salt/job/") && parts[3] == "start" && parts[4] == id {
		return nil
	}
	for _, prefix := range []string{
		"salt/auth", "salt/key", "salt/job/", "salt/run/", "salt/wheel/", "salt/netapi/", "salt/presence/", "brine/",
	} {
		if strings.HasPrefix(tag, prefix) {
			return fmt.Errorf("an agent cannot send the tag %q: only the server sends %s", tag, prefix)
		}
	}
	for _, prefix := range []string{"salt/minion/", "salt/beacon/"} {
		if strings.HasPrefix(tag, prefix) && !strings.HasPrefix(tag+"/", prefix+id+"/") {
			return fmt.Errorf("%s cannot send the tag %q, which speaks for another agent", id, tag)
		}
	}
	return nil
}
