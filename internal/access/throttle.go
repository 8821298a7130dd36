package access

import (
	"crypto/sha256"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

const maxBuckets = 20_000

// limit allows burst failures under a key, and one more each refill.
type limit struct {
	key    string
	burst  int
	refill time.Duration
}

// clientLimits stops one name or token well before its client. So a script with a stale token, or one
// forgetful person, does not lock out the others who share an address.
func clientLimits(client, subject string) []limit {
	return []limit{
		{key: "subject " + client + " " + subject, burst: 5, refill: time.Minute},
		{key: "client " + client, burst: 30, refill: 2 * time.Second},
	}
}

// accountLimit bounds the guesses at one password from all addresses together.
func accountLimit(name string) limit {
	return limit{key: "account " + name, burst: 50, refill: 6 * time.Second}
}

// throttle counts failures in bounded memory.
type throttle struct {
	now     func() time.Time
	mutex   sync.Mutex
	buckets *simplelru.LRU[[sha256.Size]byte, *rate.Limiter]
}

func newThrottle(now func() time.Time) *throttle {
	buckets, _ := simplelru.NewLRU[[sha256.Size]byte, *rate.Limiter](maxBuckets, nil) // fails only for a size below 1
	return &throttle{now: now, buckets: buckets}
}

// attempt runs check and charges the limits if it fails. If a limit is used up, it returns the time to wait instead.
// Checks run one at a time, so parallel guesses cannot outrun the count, and bcrypt never takes more than one core.
func (t *throttle) attempt(limits []limit, check func() bool) (wait time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := t.now()
	buckets := make([]*rate.Limiter, len(limits))
	for i, limit := range limits {
		bucket, known := t.buckets.Get(limit.digest())
		if !known {
			bucket = rate.NewLimiter(rate.Every(limit.refill), limit.burst)
		}
		buckets[i] = bucket
		wait = max(wait, time.Duration((1-bucket.TokensAt(now))*float64(limit.refill)))
	}
	if wait > 0 || check() {
		return wait
	}
	for i, bucket := range buckets {
		bucket.ReserveN(now, 1)
		t.buckets.Add(limits[i].digest(), bucket)
	}
	return 0
}

// digest gives every key one size, and keeps mistyped secrets out of memory.
func (l limit) digest() [sha256.Size]byte { return sha256.Sum256([]byte(l.key)) }

func setRetryAfter(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
}
