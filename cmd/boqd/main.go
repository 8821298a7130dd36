// Command boqd retries the messages on an IBM MQ backout queue, and parks those that keep failing.
package main

import "boqd"

func main() { boqd.Main() }
