// Package contract holds the behaviour of the MQI verbs that boqd relies on, as one test suite.
// It runs against the simulator in memory; with the tag ibmmq, through IBM's binding and the stand-in
// library too; and with the tags ibmmq and containers, through IBM's own library to a real queue manager instead.
package contract
