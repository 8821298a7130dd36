package browser_test

import (
	"testing"

	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

func TestOperatorSortsAnEstateAndNarrowsItToAQueue(t *testing.T) {
	b := newTab(t)
	s := newStage(t, order("A-1", "shop"))
	stock := storetest.Queue(t, s.store, "STOCK.BOQ")
	storetest.Queue(t, s.store, "BILLING.BOQ")
	storetest.Queue(t, s.store, "SHIPPING.BOQ")
	b.signIn(s, "admin")

	const firstRow = ".estate tbody tr"
	assert.Contains(t, b.text(firstRow), "BILLING.BOQ")
	b.follow("Poison")
	assert.Contains(t, b.text(firstRow), "ORDERS.BOQ")
	storetest.Park(t, s.store, stock, store.Poison, "failed", order("S-1", "stock"), order("S-2", "stock"))
	b.await(firstRow, "STOCK.BOQ")
	assert.Equal(t, "Poison", b.text("th[aria-sort]"))

	b.follow("STOCK.BOQ")
	assert.Contains(t, b.text("main .card h2"), "STOCK.BOQ")
	b.load(chromedp.Click(`//nav/a[.="Poison"]`))
	assert.Equal(t, "Poison 2", b.text("h1"))
	b.do(chromedp.SetValue(chromedp.ID("scope"), "ORDERS.BOQ@QM1"))
	b.load(chromedp.Click(chromedp.CSS(".scope button")))
	assert.Equal(t, "Poison 1", b.text("h1"))
	b.load(chromedp.Click(chromedp.CSS(".scope a")))
	assert.Equal(t, "Poison 3", b.text("h1"))
}
