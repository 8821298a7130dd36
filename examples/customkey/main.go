// Command customkey is boqd with a key strategy of its own, for fixed-width payment records.
// It has every command of boqd. To see the key of one record:
//
//	echo '{"body": "PAY0000012345 EUR 99.50"}' | go run ./examples/customkey import - --config config.example.yaml
//	go run ./examples/customkey list --key 0000012345 --config config.example.yaml
package main

import (
	"errors"
	"strings"

	"boqd"
)

// paymentNumber keys a record by the ten characters after "PAY".
type paymentNumber struct{}

func (paymentNumber) GenerateKeyFor(body string) (string, error) {
	const width = 10
	record, isPayment := strings.CutPrefix(body, "PAY")
	if !isPayment || len(record) < width {
		return "", errors.New("not a payment record")
	}
	return record[:width], nil
}

func main() { boqd.Main(boqd.WithKeyGenerator(paymentNumber{})) }
