GO ?= go
# The stand-in for IBM's client library, which tests and lint build against. Nothing built with it is shipped.
STANDIN := $(CURDIR)/.build/mq
STANDIN_ENV := CGO_CFLAGS='-O2 -g -I$(STANDIN)/inc' CGO_LDFLAGS='-L$(STANDIN)/lib64 -Wl,-rpath,$(STANDIN)/lib64'

# Property tests are repeatable. RAPID_SEED=0 draws new seeds.
export RAPID_SEED ?= 1

.PHONY: help build standin test race lint soak fuzz bench

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{ printf "%-16s %s\n", $$1, $$2 }'

build: ## Build bin/boqd; add TAGS=ibmmq for MQ support, with IBM's client in /opt/mqm
	$(GO) build -tags '$(TAGS)' -o bin/boqd ./cmd/boqd

standin: ## Fetch IBM's headers and build the stand-in library
	@test/standin/build.sh

test: ## Run every suite, and name those that lack a tool
	@test/run.sh

race: ## Run the packages' tests under the race detector
	$(GO) test -race -short ./internal/...

lint: standin ## Run golangci-lint with and without the ibmmq tag
	golangci-lint run ./...
	$(STANDIN_ENV) golangci-lint run --build-tags ibmmq ./...
	$(STANDIN_ENV) golangci-lint run --build-tags ibmmq,containers ./test/...

soak: ## Run the model test on new seeds: 10,000 fault schedules on SQLite and 1,000 on PostgreSQL
	$(GO) test ./internal/reprocess -run TestModel/sqlite -timeout 0 -v -rapid.seed=0 -rapid.checks=500 -count 20
	$(GO) test ./internal/reprocess -run TestModel/postgres -timeout 0 -v -rapid.seed=0 -rapid.checks=500 -count 2

fuzz: ## Fuzz the header parser for a minute
	$(GO) test ./internal/message -run '^$$' -fuzz FuzzParse -fuzztime 1m

bench: standin ## Measure against the baselines; BENCH=pattern picks some
	$(STANDIN_ENV) $(GO) test -tags ibmmq ./test/bench -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 0

-include deploy/release.mk
