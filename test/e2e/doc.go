// Package e2e tests the boqd binary from outside: through MQ, SQL, its commands, its web server and signals.
//
// With the tag ibmmq it runs against the simulator, through the binding and the stand-in library.
// With ibmmq and containers, the lifecycle alone runs against IBM MQ.
//
// Tests run side by side, so a server named by BOQD_TEST_DATABASE_URL needs max_connections of 300.
package e2e
