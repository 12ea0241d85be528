package plan

import "testing"

func TestRequestScope(t *testing.T) {
	for _, tc := range []struct {
		pattern, method, target string
		want                    bool
	}{
		{"", "GET", "/", true},
		{"/orders/*", "PUT", "/orders/7/items", true},
		{"/orders", "GET", "/orders?page=2", true},
		{"/orders?page=*", "GET", "/orders?page=2", true},
		{"/orders", "GET", "/orders/7", false},
		{"POST /orders/*", "GET", "/orders/7", false},
		{"* /a*a", "GET", "/a", false},
		{"COMMIT", "COMMIT", "", true},
		{"*outbox*", "DELETE", "FROM outbox WHERE id = ?", true},
	} {
		scope := RequestScope{To: []string{"b"}, Path: tc.pattern}
		if got := scope.Includes("a", "b", tc.method, tc.target); got != tc.want || scope.Includes("b", "a", tc.method, tc.target) {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}
