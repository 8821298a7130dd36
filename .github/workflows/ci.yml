name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 } # the upgrade tests build the released commit
      - uses: actions/setup-go@v6
        with: { go-version: "1.26" }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      # As root, because it installs the tools that the suites need.
      - run: sudo env "PATH=$PATH" .ci/run

  real-mq:
    # Starting IBM's developer image accepts its licence, so this job waits for the repository variable MQ_LICENSE=accept.
    if: vars.MQ_LICENSE == 'accept'
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: { go-version: "1.26" }
      - run: sudo deploy/install-mq-client.sh
      - run: make test-containers

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: docker build --build-arg "VERSION=$GITHUB_SHA" --tag boqd .
      - run: docker run --rm --read-only --tmpfs /tmp boqd version | grep 'IBM MQ support built in'
      - name: The image refuses to start without durable storage, and is healthy with it
        run: |
          options=(--read-only --tmpfs /tmp --env BOQD_CONFIG=/etc/boqd.yaml --volume "$PWD/config.example.yaml:/etc/boqd.yaml:ro")
          timeout 60 docker run --rm "${options[@]}" boqd 2>&1 | grep 'is not on a mounted volume'
          docker run --detach --name boqd "${options[@]}" --volume boqd:/var/lib/boqd boqd
          timeout 60 sh -c 'until docker exec boqd boqd health; do sleep 1; done'
          docker exec boqd boqd status
