package key

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/expression"
	"boqd/internal/message"
)

// strategy returns a key's text, or a *message.Problem.
type strategy func(*message.Content) (string, error)

func strategyNamed(name string, program *expression.Program) (strategy, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "business-event":
		return businessEvent, nil
	case "body":
		return func(c *message.Content) (string, error) { return bodyHash(c), nil }, nil
	case "message-id":
		return func(c *message.Content) (string, error) { return identifier("MsgId", c.Message.Descriptor.MsgID) }, nil
	case "correlation-id":
		return func(c *message.Content) (string, error) { return identifier("CorrelId", c.Message.Descriptor.CorrelID) }, nil
	case "expression":
		if program == nil {
			return nil, errors.New("MessageKeyExpression is required when MessageKeyStrategy has expression")
		}
		return program.Key, nil
	}
	return nil, fmt.Errorf(
		"MessageKeyStrategy: %q is not one of business-event, body, message-id, correlation-id and expression", name)
}

func businessEvent(c *message.Content) (string, error) {
	switch outline := c.Outline(); {
	case outline.Problem != nil && outline.Problem.Reason == message.ReasonUnstructured:
		return "", &message.Problem{Reason: outline.Problem.Reason + ", so it has no timestamp"}
	case outline.Problem != nil:
		return "", outline.Problem
	case outline.Timestamp == "":
		return "", &message.Problem{
			Reason: "The event has no timestamp",
			Detail: "a business event needs one as a direct child of its root",
		}
	case outline.OrderNumber == "":
		return outline.Timestamp + "|" + bodyHash(c), nil
	default:
		return outline.Timestamp + "|" + outline.OrderNumber, nil
	}
}

func bodyHash(c *message.Content) string {
	hash := c.BodyHash()
	return hex.EncodeToString(hash[:])
}

func identifier(field string, id message.ID) (string, error) {
	if id.IsZero() {
		return "", &message.Problem{Reason: "The " + field + " is all zeros"}
	}
	return id.String(), nil
}

func generated(generator Generator) strategy {
	return func(c *message.Content) (text string, err error) {
		body, err := c.Text()
		if err != nil {
			return "", err
		}
		defer func() {
			if cause := recover(); cause != nil {
				err = &message.Problem{Reason: "The key generator panicked", Detail: fmt.Sprint(cause)}
			}
		}()
		// Foreign code may keep the string, so it must not share the message's data.
		switch text, err = generator.GenerateKeyFor(strings.Clone(body)); {
		case err != nil:
			return "", &message.Problem{Reason: "The key generator failed", Detail: err.Error()}
		case text == "":
			return "", &message.Problem{Reason: "The key generator gave an empty key"}
		}
		return text, nil
	}
}
