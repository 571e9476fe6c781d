package api

import (
	"context"
	"encoding/json"
)

// maxEmptyPages ends a listing that leads on for ever and gives nothing.
const maxEmptyPages = 100

// list gathers one field of every page. Java stops at the first empty page, but a server that leaves out what the
// caller may not see can send one in the middle, so only the token ends a listing here.
func list[T any](ctx context.Context, c *Client, ask call, field string) ([]T, error) {
	all := []T{}
	seen := map[string]bool{}
	for emptyPages := 0; emptyPages < maxEmptyPages; {
		var page map[string]json.RawMessage
		if err := c.do(ctx, ask, &page); err != nil {
			return nil, err
		}
		var items []T
		var token string
		if !decodeField(page[field], &items) || !decodeField(page["nextPageToken"], &token) {
			return nil, c.senseless(ask, "it holds no list of "+field)
		}
		all = append(all, items...)
		if token == "" || (seen[token] && len(items) == 0) {
			return all, nil
		}
		if seen[token] {
			break
		}
		seen[token] = true
		ask.query = map[string]string{"pageToken": token}
		emptyPages++
		if len(items) > 0 {
			emptyPages = 0
		}
	}
	return nil, c.senseless(ask, "its pages do not end")
}

// decodeField takes an absent field for null.
func decodeField(field json.RawMessage, into any) bool {
	return field == nil || json.Unmarshal(field, into) == nil
}
