# The binary is static.
export CGO_ENABLED := 0
# One build cache then serves every checkout, and no binary names the folder that it was built in.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: bench distant scale faults build dist demo tools test test-system lint postgres clean

build:
	go build -o bin/brine ./cmd/brine
	bin/brine links bin

dist:
	scripts/dist

demo: postgres build
	bin/brine dev examples/quickstart --hook deploy/web --data '{"version": "1.0.0"}'

# Lists what the tests need and this machine lacks, and installs it.
tools:
	scripts/install postgres test-tools

# The tests, and the servers and agents that they drive, run under the race detector. Plain `go test` is quicker.
test: tools
	scripts/test-race

# These need root. They run in throw-away Debian roots, and leave this machine's own system alone.
test-system:
	scripts/install debootstrap
	go test -tags system -timeout 20m ./e2e/system/...

# Prints the figures of docs/performance.md's table. ARGS='-against DIR' sets the Salt in DIR beside them.
bench: build
	scripts/install postgres wrk
	go run ./tools/bench $(ARGS)

# Counts an orchestration's messages to a Postgres that is 2 ms away.
distant: postgres build
	go run ./tools/distant $(ARGS)

# Prints every figure of docs/performance.md's part on scale. It needs 4 GB of memory and 5 GB of disk.
scale: postgres build
	go run ./tools/load $(ARGS)

# The long form of the fault test, about a quarter of an hour.
faults: tools
	go test -v -timeout 60m ./e2e/faults -run Seeded -faults 1000 -seed $(or $(SEED),1)

lint:
	go vet -tags system ./...
	scripts/golangci-lint run ./...
	scripts/lint-python
	scripts/go-tool actionlint

postgres:
	scripts/install postgres

clean:
	rm -rf bin dist
