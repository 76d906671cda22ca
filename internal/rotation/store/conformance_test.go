package store_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

func TestConformance(t *testing.T) {
	for _, k := range kinds(t) {
		behaviours := map[string]func(*rig){
			"an unchanged secret is not written": lifeCycle, "labels follow the publication": labelsFollow,
			"only the owner writes": onlyTheOwnerWrites, "others' keys stay": othersKeysStay,
			"every value comes back": everyValueComesBack, "bad input writes nothing": badInputWritesNothing,
			"a failed read is not absence": failedReadIsNotAbsence, "throttling is waited out": throttlingIsWaitedOut,
			"a dry run writes nothing": dryRunWritesNothing,
		}
		if k.cas {
			behaviours["a slow writer does not restore an old value"] = slowWriterLoses
			behaviours["a secret created meanwhile is not taken"] = createdMeanwhile
		}
		if k.softDeletes {
			behaviours["createMode governs a deleted name"] = createModeGoverns
			behaviours["another's deleted secret stays"] = anothersDeletedSecretStays
		}
		for name, behaviour := range behaviours {
			t.Run(k.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				behaviour(k.start(t))
			})
		}
	}
}

func lifeCycle(r *rig) {
	r.lacks("db")
	r.unpublish("shop", "db").is(event.Unchanged)
	r.publish("db", "a", "1", "b", "2").is(event.Created)
	r.publish("db", "b", "2", "a", "1").is(event.Unchanged)
	r.publish("db", "a", "3", "c", "4").is(event.Updated)
	r.holds("db", "a", "3", "c", "4")
	r.publish("db", "a", "3", "c", "4").is(event.Unchanged)
	r.unpublish("shop", "db").is(event.Deleted)
	r.lacks("db")
	r.unpublish("shop", "db").is(event.Unchanged)
}

func labelsFollow(r *rig) {
	labelled := func(labels map[string]string) outcome {
		return r.publishAs("shop", config.Publication{Name: "db", Labels: labels}, "a", "1")
	}
	labelled(map[string]string{"team": "red", "tier": "one"}).is(event.Created)
	labelled(map[string]string{"team": "red", "tier": "one"}).is(event.Unchanged)
	labelled(map[string]string{"team": "blue"}).is(event.Updated)
	if team, tier := r.label("db", "team"), r.label("db", "tier"); team != "blue" || tier != "" {
		r.Errorf("team is %q and tier is %q", team, tier)
	}
}

func onlyTheOwnerWrites(r *rig) {
	r.publish("db", "a", "1").is(event.Created)
	r.publishAs("other", config.Publication{Name: "db"}, "a", "hunter2").isRefused("belongs to the installation prod/shop")
	r.unpublish("other", "db").isRefused("belongs to the installation prod/shop")
	r.holds("db", "a", "1")
	r.put("wild", "a", "1")
	r.publish("wild", "a", "1").isRefused("no installation owns it")
	r.unpublish("shop", "wild").isRefused("no installation owns it")
	r.env.Namespace = "staging"
	r.publish("db", "a", "2").isRefused("not to staging/shop")
}

func othersKeysStay(r *rig) {
	r.publish("db", "a", "1", "b", "2").is(event.Created)
	r.put("db", "theirs", "x")
	r.publish("db", "a", "1", "b", "2").is(event.Unchanged)
	r.publish("db", "a", "1", "theirs", "hunter2").isRefused(`someone else has written its key "theirs"`)
	r.publish("db", "a", "3").is(event.Updated)
	r.holds("db", "a", "3", "theirs", "x")
	r.unpublish("shop", "db").is(event.Updated)
	r.holds("db", "theirs", "x")
	r.unpublish("shop", "db").is(event.Unchanged)
	r.publish("db", "a", "4").is(event.Updated)
}

func everyValueComesBack(r *rig) {
	pairs := []string{
		"a_b", "0123", "A-B", "12345678901234567890", "a.b", "", "a-b", "pw\n", "value", `{"a": 1}`,
		"binary", "\x00\xff\xfe", ".hidden", "a\"b: #c\\d <&> é\u2028\x00", "data", "null",
	}
	for i := range 30 {
		pairs = append(pairs, fmt.Sprint("a-key-with-a-rather-long-name-", i), "x")
	}
	r.publish("db", pairs...).is(event.Created)
	r.holds("db", pairs...)
	r.publish("db", pairs...).is(event.Unchanged)
	r.publish("db", "binary", "text").is(event.Updated)
	r.holds("db", "binary", "text")
}

func badInputWritesNothing(r *rig) {
	for _, name := range []string{"", "../sys", "a b", "a//b", "a?b"} {
		r.publish(name, "a", "hunter2").isRefused("name: ")
	}
	r.publish("db", "a/b", "hunter2").isRefused("not a valid key")
	r.publish("db").isRefused("nothing to publish")
	r.publish("db", "a", strings.Repeat("hunter2", r.largest/7+1)).isRefused("larger than")
	r.publishAs("shop", config.Publication{Name: "db", Labels: map[string]string{"lanyard.dev/owner": "x"}}, "a", "1").isRefused("keeps for itself")
	r.publish("db", "a", strings.Repeat("x", r.largest-100)).is(event.Created)
}

func failedReadIsNotAbsence(r *rig) {
	s := r.as("shop")
	publish := func() (event.Action, error) {
		return s.Publish(r.Context(), config.Publication{Name: "db"}, source("a", "1"), false)
	}
	r.do(publish).is(event.Created)
	for _, status := range []int64{http.StatusForbidden, http.StatusNotFound, http.StatusBadGateway} {
		r.failReads.Store(status)
		r.do(publish).isRefused("store corp, secret db")
	}
	if _, err := s.Unpublish(r.Context(), "db", false); !errors.Is(err, store.ErrUnavailable) {
		r.Errorf("got %v, want the store to be unavailable", err)
	}
}

func throttlingIsWaitedOut(r *rig) {
	r.throttle.Store(1)
	r.publish("db", "a", "1").is(event.Created)
	if r.throttle.Load() != 0 {
		r.Error("no request was throttled")
	}
}

func dryRunWritesNothing(r *rig) {
	r.publish("db", "a", "1").is(event.Created)
	before, s := r.writes.Load(), r.as("shop")
	created, createErr := s.Publish(r.Context(), config.Publication{Name: "new"}, source("a", "2"), true)
	updated, updateErr := s.Publish(r.Context(), config.Publication{Name: "db"}, source("a", "2"), true)
	deleted, deleteErr := s.Unpublish(r.Context(), "db", true)
	r.must(errors.Join(createErr, updateErr, deleteErr))
	if created != event.Created || updated != event.Updated || deleted != event.Deleted || r.writes.Load() != before {
		r.Errorf("got %s, %s and %s, with %d writes", created, updated, deleted, r.writes.Load()-before)
	}
}

func slowWriterLoses(r *rig) {
	r.publish("db", "a", "first").is(event.Created)
	present := "second"
	_, err := r.as("shop").Publish(r.Context(), config.Publication{Name: "db"}, func(ctx context.Context, _ store.Values) (store.Values, error) {
		read := present
		if present == "second" {
			present = "third"
			r.publish("db", "a", present).is(event.Updated)
		}
		return source("a", read)(ctx, nil)
	}, false)
	r.must(err)
	r.holds("db", "a", "third")
}

func createdMeanwhile(r *rig) {
	_, err := r.as("shop").Publish(r.Context(), config.Publication{Name: "db"}, func(ctx context.Context, _ store.Values) (store.Values, error) {
		r.put("db", "a", "theirs")
		return source("a", "hunter2")(ctx, nil)
	}, false)
	r.fails(err, "no installation owns it")
}

func createModeGoverns(r *rig) {
	r.settings.CreateMode = config.CreateModeRecover
	r.publish("db", "a", "1").isRefused("no deleted secret has this name")
	r.settings.CreateMode = config.CreateModeCreateOrRecover
	r.publish("db", "a", "1", "old", "1").is(event.Created)
	for _, mode := range []config.CreateMode{config.CreateModeRecover, config.CreateModeCreateOrRecover, config.CreateModePurgeThenCreate} {
		r.settings.CreateMode = ""
		r.unpublish("shop", "db").is(event.Deleted)
		r.publish("db", "a", "2").isRefused("a deleted secret has this name", "createOrRecover")
		r.settings.CreateMode = mode
		r.publish("db", "a/b", "2").isRefused("not a valid key")
		r.lacks("db")
		r.publish("db", "a", string(mode)).is(event.Created)
		r.holds("db", "a", string(mode))
		r.publish("db", "a", string(mode)).is(event.Unchanged)
	}
}

func anothersDeletedSecretStays(r *rig) {
	r.publishAs("other", config.Publication{Name: "db"}, "a", "1").is(event.Created)
	r.unpublish("other", "db").is(event.Deleted)
	for _, r.settings.CreateMode = range []config.CreateMode{config.CreateModeCreateOrRecover, config.CreateModePurgeThenCreate} {
		r.publish("db", "a", "2").isRefused("belongs to the installation prod/other")
	}
}

func TestPropagateChecksBothEnds(t *testing.T) {
	all := kinds(t)
	for i, k := range all {
		next := all[(i+1)%len(all)]
		t.Run(k.name+" to "+next.name, func(t *testing.T) {
			from, to := k.start(t), next.start(t)
			propagate := func(name, toName string) outcome {
				return to.do(func() (event.Action, error) {
					return from.as("shop").Propagate(t.Context(), name, to.as("shop"), toName)
				})
			}
			from.publishAs("shop", config.Publication{Name: "db", Labels: map[string]string{"team": "red"}}, "a", "\xff", "b", "2").is(event.Created)
			from.put("db", "theirs", "x")
			propagate("db", "copy").is(event.Created)
			propagate("db", "copy").is(event.Unchanged)
			if to.holds("copy", "a", "\xff", "b", "2"); to.label("copy", "team") != "red" {
				t.Error("the label was not copied")
			}
			for _, r := range []*rig{from, to} {
				r.publishAs("other", config.Publication{Name: "foreign", SharedWith: sharedIn(r)}, "a", "hunter2").is(event.Created)
			}
			propagate("foreign", "stolen").isRefused("belongs to the installation prod/other")
			propagate("db", "foreign").isRefused("belongs to the installation prod/other")
			propagate("missing", "copy").isRefused("does not exist")
		})
	}
}

func sharedIn(r *rig) []string {
	if r.settings.Kubernetes == nil {
		return nil
	}
	return []string{"prod/*"}
}

func BenchmarkPublishUnchanged(b *testing.B) {
	const connections = 100
	for _, k := range kinds(b) {
		b.Run(k.name, func(b *testing.B) {
			r := k.start(b)
			publishAll := func() {
				s := r.as("shop")
				for i := range connections {
					_, err := s.Publish(b.Context(), config.Publication{Name: fmt.Sprint("db-", i)}, source("host", "db", "password", "hunter2"), false)
					r.must(err)
				}
			}
			publishAll()
			r.reads.Store(0)
			r.writes.Store(0)
			for b.Loop() {
				publishAll()
			}
			reads := float64(r.reads.Load()) / float64(b.N*connections)
			b.ReportMetric(reads, "reads/connection")
			if b.ReportMetric(float64(r.writes.Load()), "writes"); r.writes.Load() > 0 || reads > 2 {
				b.Errorf("%d writes, and %.2f reads for each connection", r.writes.Load(), reads)
			}
		})
	}
}
