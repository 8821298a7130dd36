package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/route"
)

var table = route.Table{
	QueueManager: "QM1", BackoutQueue: "APP.BOQ", RequestQueue: "ORDERS.REQ",
	Allowed: []string{"APP.*", "FAR.*@QM2"}, Rules: []route.Rule{{Queue: "PAY.REQ"}},
}

func TestAllowedQueues(t *testing.T) {
	for name, allowed := range map[string]bool{
		"ORDERS.REQ": true, "ORDERS.REQ@QM1": true, "PAY.REQ": true, "APP.A/B": true, "APP.IN@QM1": true, "FAR.IN@QM2": true,
		"APP.BOQ": false, "APP.IN@QM2": false, "FAR.IN": false, "APP.*": false, "app.in": false, "STOCK.REQ": false, route.ReplyQueue: false,
	} {
		assert.Equal(t, allowed, table.Allows(name), name)
	}
}

func TestOnlyAPatternThatSaysSoAllowsASystemQueue(t *testing.T) {
	const commands = "SYSTEM.ADMIN.COMMAND.QUEUE"
	assert.False(t, route.Table{Allowed: []string{"*"}}.Allows(commands))
	assert.True(t, route.Table{Allowed: []string{"SYSTEM.ADMIN.*"}}.Allows(commands))
}

func TestAHomeIsTheRulesThenTheHeadersThenTheAllowedJMSDestination(t *testing.T) {
	for _, c := range []struct{ rule, addressee, jms, want string }{
		{"PAY.REQ", "STOCK.REQ", "queue:///APP.IN", "PAY.REQ"},
		{"", "STOCK.REQ", "queue:///APP.IN", "STOCK.REQ"},
		{"", "ORDERS.REQ", "queue:///APP.IN", ""},
		{"", "", "queue://QM1/APP.IN?persistence=2", "APP.IN"},
		{"", "", "queue:///STOCK.REQ", ""},
		{"", "", "topic://APP.IN", ""},
		{route.DeadLetterDestination, "", "queue:///APP.IN", route.DeadLetterDestination},
	} {
		m := compose.WithRFH2(compose.Text("order"), compose.BigEndian, 1208, message.Property{Folder: "jms", Name: "Dst", Value: c.jms})
		content, err := message.Parse(m)
		require.NoError(t, err)
		assert.Equal(t, c.want, table.Home(content, c.rule, c.addressee), "%+v", c)
	}
}
