// Package bench measures the ibmmq binary against the simulator. `make bench` runs it, and
// docs/performance.md explains the figures.
package bench
