package expression

import (
	"encoding/hex"

	"boqd/internal/message"
)

// Environment holds the names that an expression can use. It is exported only because expr-lang reads it
// by reflection. The rewriter turns body, type, md and dlh into calls, so they cost nothing unless used.
type Environment struct {
	Size     int                 `expr:"size"`
	Body     func() string       `expr:"body"`
	Type     func() string       `expr:"type"`
	MD       func() descriptor   `expr:"md"`
	DLH      func() deadLetter   `expr:"dlh"`
	JSON     func(string) string `expr:"json"`
	XPath    func(string) string `expr:"xpath"`
	Property func(string) string `expr:"property"`
	Number   func(any) any       `expr:"number"`

	// The rewriter inserts calls to these.
	Mark     func() int                        `expr:"$mark"`
	OrFalse  func(int, bool) bool              `expr:"$orFalse"`
	OrNil    func(int, any) any                `expr:"$orNil"`
	Compare  func(any, any, bool) (int, error) `expr:"$compare"`
	Among    func(any, any) (bool, error)      `expr:"$among"`
	Required func(string, string) string       `expr:"$required"`
}

type conditionEnvironment struct {
	Environment
	Attempts int `expr:"attempts"`
}

// descriptor is the MQMD with its binary fields in hex.
type descriptor struct {
	message.Descriptor
	MsgID, CorrelID, GroupID, AccountingToken string
	CCSID                                     int32
}

type deadLetter struct {
	message.DLH
	Present bool
}

func (e *evaluation) environment() Environment {
	return Environment{
		Size: len(e.content.Body), Body: e.body, Type: e.bodyType, MD: e.descriptor, DLH: e.deadLetter,
		JSON: e.json, XPath: e.xpath, Property: e.property, Number: e.number,
		Mark: e.mark, OrFalse: e.orFalse, OrNil: e.orNil, Compare: e.compare, Among: e.among, Required: e.required,
	}
}

func (e *evaluation) descriptor() descriptor {
	d := e.content.Message.Descriptor
	return descriptor{
		Descriptor: d, MsgID: d.MsgID.String(), CorrelID: d.CorrelID.String(), GroupID: d.GroupID.String(),
		AccountingToken: hex.EncodeToString(d.AccountingToken[:]), CCSID: d.CodedCharSetID,
	}
}

func (e *evaluation) deadLetter() deadLetter {
	if dlh := e.content.DeadLetter(); dlh != nil {
		return deadLetter{*dlh, true}
	}
	return deadLetter{}
}
