package main

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// redisSet is a store in Redis.
type redisSet struct{ *redis.Client }

func newRedis(address string) redisSet {
	return redisSet{redis.NewClient(&redis.Options{Addr: address, ContextTimeoutEnabled: true})}
}

func (r redisSet) add(ctx context.Context, id int) error { return r.SAdd(ctx, "writes", id).Err() }

func (r redisSet) list(ctx context.Context) (ids []int, err error) {
	err = r.SMembers(ctx, "writes").ScanSlice(&ids)
	return ids, err
}

func (r redisSet) compact(ctx context.Context) error { return r.BgRewriteAOF(ctx).Err() }
