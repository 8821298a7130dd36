package access

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"boqd/internal/config"
)

// Closed reports whether every request is refused for want of a login, so that the daemon can say so at start.
func (g *Guard) Closed() bool {
	return !g.options.Settings.IsOpen() && !g.hasLogins()
}

// serveOpen serves a dashboard with no login, which only this machine's own users may see.
func (g *Guard) serveOpen(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case g.Closed():
		g.options.Refuse(w, r, NoLoginConfigured)
	// Host counts because a web page can point its own name at 127.0.0.1.
	case !config.IsLoopback(r.Host) || !config.IsLoopback(r.RemoteAddr) || isForwarded(r):
		g.options.Refuse(w, r, ForeignHost)
	case r.URL.Path == LoginPath || r.URL.Path == LogoutPath:
		g.redirect(w, pagesPath)
	default:
		next.ServeHTTP(w, withIdentity(r, Identity{Name: "local", Role: config.RoleOperator, Anonymous: true}))
	}
}

// hostOf drops any port and brackets.
func hostOf(address string) string { return (&url.URL{Host: address}).Hostname() }

func isForwarded(r *http.Request) bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || name == "Forwarded" || name == "X-Real-Ip" || name == "Via" {
			return true
		}
	}
	return false
}

// client names the source of a request for rate limits and the log. It follows X-Forwarded-For
// back only through trusted proxies: whatever is further left was written by the client itself.
func (g *Guard) client(r *http.Request) string {
	address, _ := parseIP(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		previous, ok := parseIP(strings.TrimSpace(hop))
		if !ok || !slices.ContainsFunc(g.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) }) {
			break
		}
		address = previous
	}
	if address.Is6() {
		// One machine commonly has a whole /64.
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func parseIP(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		address, err = netip.ParseAddr(hostOf(text))
	}
	return address.Unmap(), err == nil
}
