# Where IBM's client is. The flags are set whole, so that none left over from a stand-in build gets in.
MQ_HOME ?= /opt/mqm
MQ_ENV = CGO_ENABLED=1 CGO_CFLAGS='-O2 -g -I$(MQ_HOME)/inc' CGO_LDFLAGS='-L$(MQ_HOME)/lib64'
PLATFORMS ?= $(shell $(GO) env GOHOSTOS)/$(shell $(GO) env GOHOSTARCH)
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo 0.0.0+g$$(git describe --always --dirty --exclude '*'))
DIST ?= dist

.PHONY: dist test-containers

dist: ## Write archives, Debian packages and checksums for PLATFORMS to dist/; MQ builds too, given IBM's client
	$(MQ_ENV) GO='$(GO)' MQ_HOME='$(MQ_HOME)' deploy/dist.sh '$(DIST)' '$(VERSION:v%=%)' $(PLATFORMS)

test-containers: ## Run the contract and end-to-end suites on real IBM MQ; needs Docker and IBM's client, and accepts IBM's developer licence
	@test -d '$(MQ_HOME)/bin' || { echo "IBM's client is not in $(MQ_HOME): run deploy/install-mq-client.sh, or set MQ_HOME" >&2; exit 1; }
	$(MQ_ENV) LD_LIBRARY_PATH='$(MQ_HOME)/lib64' $(GO) test -tags ibmmq,containers -count 1 -p 1 -timeout 30m -v ./test/contract/... ./test/e2e/...
