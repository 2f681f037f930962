// Package statetag reads and writes the key under which a state's result is reported.
package statetag

import "strings"

// Separator stands between the parts of a tag.
const Separator = "_|-"

// Tag names one state of a run, as in file_|-motd_|-/etc/motd_|-managed.
type Tag struct{ Module, ID, Name, Function string }

func (t Tag) String() string {
	return strings.Join([]string{t.Module, t.ID, t.Name, t.Function}, Separator)
}

// Parse returns false for a key that is no tag. Any further separator counts as part of the name.
func Parse(key string) (Tag, bool) {
	parts := strings.Split(key, Separator)
	last := len(parts) - 1
	if last < 3 {
		return Tag{}, false
	}
	return Tag{parts[0], parts[1], strings.Join(parts[2:last], Separator), parts[last]}, true
}
