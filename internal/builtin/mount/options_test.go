package mount

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// To take out any other would remount for nothing, or fail for good where the kernel shows it by default.
func TestOnlyOptionsThatChangeTheMountAreRemembered(t *testing.T) {
	for given, want := range map[string]string{
		"rw,noatime,attr2,inode64,logbufs=8,logbsize=32k,noquota": "noatime",
		"logbsize=256k,data=ordered,data=journal":                 "logbsize=256k,data=journal",
		"hard,intr,retry=5,x-systemd.automount":                   "hard",
		"username=ana,password=s3cret":                            "username=ana",
	} {
		var args mountedArgs
		args.Opts = strings.Split(given, ",")
		assert.Equal(t, want, strings.Join(args.remembered(), ","))
	}
}
