package docker_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

const present = "docker_network.present"

func networksOf(f *fake, name string) []string {
	return slices.Sorted(maps.Keys(f.container(name).networks()))
}

func TestEachNetworkSettingReplacesTheLast(t *testing.T) {
	for _, api := range []int{43, 52} {
		b, f := setUp(t)
		f.api = api
		for _, arguments := range []string{
			`{}`,
			`{subnet: 10.1.0.7/16}`,
			`{subnet: 10.1.0.0/16, gateway: 10.1.0.9}`,
			`{subnet: 10.1.0.0/16, iprange: 10.1.2.0/24}`,
			`{subnet: 10.1.0.0/16, aux_addresses: 'a.b=10.1.0.3,c=10.1.0.4'}`,
			`{subnet: 10.1.0.0/16}`,
			`{ipv6: true, ipam_pools: [{subnet: 10.1.0.0/16}, {subnet: 10.2.0.0/24}, {subnet: 'FE3F:0::/64', gateway: 'fe3f:0::01'}]}`,
			`{ipv6: true, ipam_pools: [{subnet: 10.1.0.0/16}]}`,
			`{ipam: {Driver: default, Config: [{Subnet: 10.3.0.0/24, AuxiliaryAddresses: {a: 10.3.0.2}}]}}`,
			`{ipam_driver: other}`,
			`{ipam_driver: other, ipam_opts: [a=b]}`,
			`{labels: 'a,b=c'}`,
			`{labels: [a]}`,
			`{driver: macvlan, driver_opts: [{parent: eth0}]}`,
			`{driver: overlay, scope: swarm}`,
			`{driver: overlay, scope: swarm, ingress: true, attachable: true}`,
		} {
			t.Log(arguments)
			b.Converges(present, append(written(t, arguments), "name", "back")...)
		}
		assert.Contains(t, b.Apply(present, "name", "back", "gateway", "10.1.0.1").Comment, "needs a subnet")
		assert.Contains(t, b.Apply(present, "name", "back", "subnet", "10.1.0.0/16", "ipam", value.NewDict()).Comment,
			"cannot be mixed")
	}
}

func TestASettingThatIsTakenOutReplacesTheNetwork(t *testing.T) {
	b, _ := setUp(t)
	for _, arguments := range []string{
		`{driver: macvlan, scope: swarm, driver_opts: [a=1, b=2], subnet: 10.1.0.0/16, gateway: 10.1.0.9}`,
		`{driver: macvlan, scope: swarm, driver_opts: [a=1, b=2], subnet: 10.1.0.0/16}`,
		`{driver: macvlan, scope: swarm, driver_opts: [a=1, b=2]}`,
		`{driver: macvlan, scope: swarm, driver_opts: [a=1]}`,
		`{driver: macvlan, driver_opts: [a=1]}`,
		`{driver_opts: [a=1]}`,
		`{driver: bridge, scope: local, subnet: 10.1.0.0/16, gateway: 10.1.0.1}`,
	} {
		t.Log(arguments)
		b.Converges(present, append(written(t, arguments), "name", "back")...)
	}
	assert.False(t, b.Apply(present, "name", "back", "subnet", "10.1.0.0/16").Changed(), "the rest were defaults")
	b.Host.DataDir = t.TempDir()
	assert.False(t, b.Apply(present, "name", "back").Changed(), "this state never chose the subnet")
}

func TestMembersOfANetwork(t *testing.T) {
	b, f := withNeighbours(t, 43)
	b.Converges(running, web()...)
	onBack := web(written(t, `{networks: [{back: [{aliases: www}, {ipv4_address: 10.9.0.5}]}]}`)...)
	assert.Equal(t, []any{"container"}, b.Converges(running, onBack...).Changes.Keys())

	back := b.Apply(present, "name", "back", "subnet", "10.9.0.0/24", "driver", "missing")
	assert.Contains(t, back.Comment, `plugin "missing" not found`)
	assert.False(t, b.Apply(running, onBack...).Changed(), "the old network is back, with its members")
	assert.Contains(t, b.Apply(running,
		web(written(t, `{networks: [{back: [{ipv4_address: 10.7.0.1}]}]}`)...)...).Comment, "no configured subnet")
	assert.False(t, b.Apply(running, onBack...).Changed(), "so is the old address")

	assert.Equal(t, "['web']",
		value.Repr(b.Converges(present, "name", "back", "subnet", "10.8.0.0/24").Changes.Get("reconnected")))
	assert.Equal(t, []string{"www"}, f.container("web").networks()["back"].Aliases)
	b.Converges(running, web("networks", "back")...)
	assert.Empty(t, f.container("web").networks()["back"].Aliases)

	assert.Equal(t, "{'connected': ['db']}",
		value.Repr(b.Converges(present, "name", "back", "subnet", "10.8.0.0/24", "containers", "db,later").Changes))
	assert.Equal(t, "['web']",
		value.Repr(b.Converges(present, "name", "back", "containers", "db", "internal", true).Changes.Get("disconnected")))
	b.Converges("docker_network.absent", "name", "back")
	assert.Equal(t, []string{"bridge"}, networksOf(f, "db"))
}

func TestAContainersNetworks(t *testing.T) {
	b, f := withNeighbours(t, 52)
	b.Converges(running, web("networks", value.NewList())...)
	assert.Equal(t, []string{"none"}, networksOf(f, "web"))
	b.Converges(running, web("networks", "back", "network_mode", "bridge")...)
	assert.Equal(t, []string{"back"}, networksOf(f, "web"))
	b.Converges(running, web("network_mode", "back", "links", "db:data")...)
	assert.Equal(t, []string{"db:data"}, f.container("web").networks()["back"].Links)
}

func TestVolumes(t *testing.T) {
	b, _ := setUp(t)
	created := b.Converges("docker_volume.present", "name", "data", "driver_opts",
		[]any{value.DictOf("o", "password=s3cret")})
	assert.NotContains(t, value.Repr(created.Changes), "s3cret")
	assert.Contains(t, b.Apply("docker_volume.present", "name", "data", "driver_opts", "o=ro", "force", true).Comment,
		"has other driver_opts")
	assert.Contains(t, b.Apply("docker_volume.present", "name", "data", "driver", "nfs").Comment, "set 'force'")
	assert.Equal(t, []any{"removed", "created"},
		b.Converges("docker_volume.present", "name", "data", "driver", "nfs", "force", true).Changes.Keys())
	b.Converges("docker_volume.absent", "name", "data")
}
