# One set of compiler flags everywhere, so that building, testing and linting share a build cache.
export CGO_ENABLED := 0

PACKAGES ?= ./...
TESTFLAGS ?=
BENCH ?= .
RUNS ?= 5
SEED ?= 1
SEQUENCES ?= 500
STEPS ?= 20

.PHONY: build dist test short race short-race short-race-build soak rotations forge interop bench lint tools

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

# Needs only Go. It ends with a count of the tests that it left out.
short:
	@skips=$$(mktemp); trap 'rm -f "$$skips"' EXIT; \
	LANYARD_TEST_SKIPS=$$skips go test -short -count=1 -vet=off $(PACKAGES) $(TESTFLAGS); \
	status=$$?; sort "$$skips" | uniq -c; exit $$status

# The race detector needs cgo, and so a build of its own.
race:
	$(MAKE) test CGO_ENABLED=1 TESTFLAGS='-race -timeout=45m $(TESTFLAGS)'

# Compiling the dependencies a second time is most of what this costs. So it writes no debug information, and does not
# optimise the large generated clients, in which the short tests spend no time. Every package is still instrumented.
# The flags are in GOFLAGS so that a test which runs `go list` shares the build.
GENERATED := k8s.io/api/... k8s.io/client-go/... k8s.io/apiextensions-apiserver/... github.com/Azure/... github.com/chromedp/...
RACE_FLAGS := -race -gcflags=all=-dwarf=false $(foreach p,$(GENERATED),'-gcflags=$(p)=-dwarf=false -N -l')
short-race short-race-build: export CGO_ENABLED := 1
short-race short-race-build: export GOFLAGS := $(shell go env GOFLAGS) $(RACE_FLAGS)

# By default, each of the many test binaries sleeps for a second before it exits.
short-race: export GORACE := atexit_sleep_ms=0
short-race: short

# Only compiles, for CI to do while it waits for other tests.
short-race-build:
	@go list -deps -test -export $(PACKAGES) >/dev/null

# The model test with many seeds. It ends with a count of how the steps ended.
soak: tools
	go test -count=1 -vet=off -timeout=0 -v ./internal/testing/model -seed $(SEED) -sequences $(SEQUENCES) -steps $(STEPS) $(TESTFLAGS)

# Twenty rotations of a PostgreSQL login on real pods, with the agent killed in five. It prints the failed logins.
rotations: tools
	go test -count=1 -vet=off -timeout=30m -v ./internal/testing/e2e -run 'UsersTakeTurns|OneUserChanges' -parallel 1 -rotations 20 -kill-every 4

# The forge example on a real Gitea. CI=true makes it fail, and not skip, on a machine that cannot run a node.
forge: tools
	@hack/tools forge
	CI=true go test -count=1 -vet=off -timeout=30m -tags forge ./internal/testing/e2e/forge $(TESTFLAGS)

# Flux, Argo CD, External Secrets and cert-manager, as processes beside a node. It takes them from PATH, and their CRDs from CRDS.
interop: tools
	CI=true go test -count=1 -vet=off -timeout=30m -v -tags interop ./internal/testing/e2e/interop -crds '$(abspath $(CRDS))' $(TESTFLAGS)

bench: tools
	@hack/tools bench
	go test -vet=off -timeout=30m -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x ./internal/testing/bench

# The linter's cache finds a package by its content, but holds the paths of the checkout that filled it. In any other checkout
# its findings point to files that are not there, and so escape their //nolint comments. Each checkout therefore has its own.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint:
	@hack/tools lint
	.tools/lint/bin/golangci-lint run $(PACKAGES)

# Tests have no network, and some build cmd/lanyard, so its modules are fetched here too.
tools:
	@hack/tools test
	@go list -e -deps ./... >/dev/null
