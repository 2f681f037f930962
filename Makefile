# The binary is static, and the tests run what is shipped.
export CGO_ENABLED := 0

.PHONY: build demo test lint postgres clean

build:
	go build -o bin/brine ./cmd/brine
	bin/brine links bin

demo: postgres build
	bin/brine dev examples/quickstart --hook deploy/web --data '{"version": "1.0.0"}'

test: postgres
	scripts/install test-tools
	go test -timeout 20m ./...

lint:
	go vet ./...
	scripts/golangci-lint run ./...

postgres:
	scripts/install postgres

clean:
	rm -rf bin dist
