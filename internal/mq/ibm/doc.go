// Package ibm carries the MQI verbs to IBM's client library. It needs the build tag ibmmq, cgo and libmqm_r.
package ibm
