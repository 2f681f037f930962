package autoscale

import "fmt"

// cloud-init runs user data once, even if a stop cuts it short, as a warm pool's can. So the script proper stands among
// those for every boot, until it has worked.
const untilEnrolled = `#!/bin/sh
set -eu
case $0 in
*/cloud/instance*/scripts/*) enrol=${0%%/instance*}/scripts/per-boot/brine-enrol ;;
*) enrol=$(mktemp) ;;
esac
cat >"$enrol" <<'END_OF_BRINE'
#!/bin/sh
set -e
(
%s)
rm "$0"
END_OF_BRINE
chmod 700 "$enrol"
exec sh "$enrol"
`

// asUserData has a script run again at each boot until it succeeds.
func asUserData(script string) string { return fmt.Sprintf(untilEnrolled, script) }
