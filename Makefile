# One set of compiler flags everywhere, so that building, testing and linting share a build cache.
export CGO_ENABLED := 0

PACKAGES ?= ./...
TESTFLAGS ?=
BENCH ?= .
RUNS ?= 5

.PHONY: build dist test race bench lint tools

build:
	go build -o bin/lanyard ./cmd/lanyard

dist:
	hack/dist

# -count=1, as Go's test cache cannot see the servers and the binary that tests run.
# -vet=off, as lint does it, and a second set of analyses adds minutes to a cold run.
test: tools
	@skips=$$(mktemp); trap 'rm -f "$$skips"' EXIT; \
	LANYARD_TEST_SKIPS=$$skips go test -count=1 -vet=off -timeout=15m $(PACKAGES) $(TESTFLAGS); \
	status=$$?; sort -u "$$skips"; exit $$status

# The race detector needs cgo, and so a build of its own.
race:
	$(MAKE) test CGO_ENABLED=1 TESTFLAGS='-race -timeout=45m $(TESTFLAGS)'

bench: tools
	@hack/tools bench
	go test -vet=off -timeout=30m -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x ./internal/testing/bench

lint:
	@hack/tools lint
	.tools/lint/bin/golangci-lint run $(PACKAGES)

# Tests have no network, and some build cmd/lanyard, so its modules are fetched here too.
tools:
	@hack/tools test
	@go list -e -deps ./... >/dev/null
